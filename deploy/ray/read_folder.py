"""Read a directory of images and PDFs on a Ray cluster, into Parquet with a row for each page.

INPUT and OUT are paths that every node sees, or URIs such as s3://bucket/scans. Needs 'ray[data]' on every node.
"""

import json
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import click
import pyarrow as pa
import pyarrow.fs
import ray.data

from ppocr import ImageError, Reader
from ppocr.document.sources.document import DOCUMENT_SUFFIXES

# `lines` and `blocks` are JSON, as in `ppocr read --format jsonl`. A file or page that fails has a row with `error`.
SCHEMA = pa.schema(
    {"path": "string", "page": "int32"} | dict.fromkeys(["text", "markdown", "lines", "blocks", "error"], "string")
)
FILES_PER_BATCH = 4


def list_documents(filesystem: pyarrow.fs.FileSystem, root: str) -> list[str]:
    """Return the images and PDFs under `root`, except hidden ones.

    Ray's own listing also skips names that start with an underscore, such as a camera's _DSC0001.JPG.
    """
    root_info = filesystem.get_file_info(root)
    if root_info.type != pyarrow.fs.FileType.Directory:
        return [root] if root_info.is_file else []
    paths = []
    for info in filesystem.get_file_info(pyarrow.fs.FileSelector(root, recursive=True)):
        relative_path = PurePosixPath(info.path).relative_to(root)
        is_hidden = any(part.startswith(".") for part in relative_path.parts)
        if info.is_file and not is_hidden and relative_path.suffix.lower() in DOCUMENT_SUFFIXES:
            paths.append(info.path)
    return sorted(paths)


class FileReader:
    """One actor for each core. Ray reruns a dead actor's files on a new one."""

    def __init__(
        self, filesystem: pyarrow.fs.FileSystem, model: str | None, force_ocr: bool, password: str | None
    ) -> None:
        self._filesystem, self._force_ocr, self._password = filesystem, force_ocr, password
        self._reader = Reader(model, threads=1)

    def __call__(self, files: pa.Table) -> pa.Table:
        rows = [{"path": path, **row} for path in files["path"].to_pylist() for row in self._read_rows(path)]
        return pa.Table.from_pylist(rows, SCHEMA)

    def _read_rows(self, path: str) -> Iterator[dict[str, object]]:
        try:
            with self._filesystem.open_input_file(path) as file:
                data = file.read()
        except OSError as error:
            yield {"error": str(error)}
            return
        for page in self._reader.read_many([data], force_ocr=self._force_ocr, password=self._password):
            if isinstance(page, ImageError):
                yield {"error": str(page)}
                continue
            record = page.to_dict()
            json_fields = {key: json.dumps(record[key], ensure_ascii=False) for key in ("lines", "blocks")}
            yield {"page": page.number, "text": page.text, "markdown": page.to_markdown(), **json_fields}


@click.command(help=__doc__)
@click.argument("source", metavar="INPUT")
@click.argument("out")
@click.option("--model", help="A model's directory, at a path that every node sees.  [default: the embedded one]")
@click.option("--force-ocr", is_flag=True, help="Ignore a PDF's own text.")
@click.option("--password", help="That of encrypted PDFs.")
def command(source: str, out: str, model: str | None, force_ocr: bool, password: str | None) -> None:
    if "://" in source:
        filesystem, root = pyarrow.fs.FileSystem.from_uri(source)
    else:
        filesystem, root = pyarrow.fs.LocalFileSystem(), Path(source).resolve().as_posix()
    paths = list_documents(filesystem, root)
    if not paths:
        raise click.ClickException(f"{source}: does not exist, or holds no images or PDFs")
    pages = ray.data.from_items([{"path": path} for path in paths]).map_batches(
        FileReader,
        fn_constructor_args=[filesystem, model, force_ocr, password],
        batch_size=FILES_PER_BATCH,
        batch_format="pyarrow",
        num_cpus=1,
        compute=ray.data.ActorPoolStrategy(min_size=1),
    )
    pages.write_parquet(out, mode=ray.data.SaveMode.ERROR)  # an existing OUT is refused


if __name__ == "__main__":
    command()
