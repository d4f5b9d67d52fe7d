"""deploy/ray/read_folder.py, on a local Ray instance."""

import json
import os
import subprocess
import sys

import pytest
from page_support import draw_lines
from support import ROOT

parquet = pytest.importorskip("pyarrow.parquet")
pytest.importorskip("ray.data")


def test_job_reads_underscore_names_and_writes_blocks_markdown_and_errors(tmp_path):
    scans = tmp_path / "scans 100%"
    (scans / "_raw").mkdir(parents=True)
    draw_lines(["Invoice 3.50"]).save(scans / "_DSC0001.JPG")
    draw_lines(["Receipt 7.25"]).save(scans / "_raw" / "a.png")
    (scans / "._DSC0001.JPG").write_bytes(b"resource fork")
    (scans / "broken.png").write_bytes(b"not an image")

    command = [sys.executable, ROOT / "deploy/ray/read_folder.py", scans, tmp_path / "out"]
    subprocess.run(command, check=True, env=os.environ | {"RAY_ADDRESS": "local", "RAY_USAGE_STATS_ENABLED": "0"})

    rows = {os.path.relpath(row["path"], scans): row for row in parquet.read_table(tmp_path / "out").to_pylist()}
    assert sorted(rows) == ["_DSC0001.JPG", "_raw/a.png", "broken.png"]
    assert rows["broken.png"]["error"]
    assert rows["_raw/a.png"]["text"] == "Receipt 7.25"
    assert "Invoice 3.50" in rows["_DSC0001.JPG"]["markdown"]
    assert [block["text"] for block in json.loads(rows["_DSC0001.JPG"]["blocks"])] == ["Invoice 3.50"]
