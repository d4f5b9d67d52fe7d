"""What can be checked of the Docker images without building them."""

import re

import pytest
from support import ROOT, run_python

from ppocr.runtime.model_directory import find_model, read_spec

DOCKER_DIRECTORY = ROOT / "deploy/docker/hubserving"


@pytest.mark.parametrize("variant", ["cpu", "gpu"])
def test_final_stage_installs_a_cjk_font(variant):
    final_stage = (DOCKER_DIRECTORY / variant / "Dockerfile").read_text().rpartition("\nFROM ")[2]
    assert re.search(r"apt-get install .*fonts-wqy-microhei", final_stage)


def test_documented_commands_publish_on_loopback_or_with_a_key():
    paths = [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), *DOCKER_DIRECTORY.glob("*/Dockerfile")]
    commands = [command for path in paths for command in re.findall(r"docker run.* -p .*", path.read_text("utf-8"))]
    assert commands
    for command in commands:
        # Docker sets no variable for a bare `-e NAME` that is unset, so the shell must require the key.
        assert "-p 127.0.0.1:" in command or 'PPOCR_API_KEY="${PPOCR_API_KEY:?}"' in command


@pytest.mark.paddle
@pytest.mark.slow
def test_gpu_model_has_the_calibration_of_the_embedded_model(tmp_path):
    process = run_python(DOCKER_DIRECTORY / "gpu/export_embedded.py", tmp_path / "model")
    assert process.returncode == 0, process.stderr
    assert read_spec(tmp_path / "model").calibration == read_spec(find_model(None)).calibration
