import csv
import datetime
import io
import json
import multiprocessing
import pickle
import struct

import cv2
import lmdb
import numpy as np
import openpyxl
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from ppocr import Lexicon
from ppocr.data.check import check
from ppocr.data.convert import write_list, write_lmdb
from ppocr.data.labels import LABEL_FORMATS, read_labels
from ppocr.data.sample import LabelOptions, Sample
from ppocr.errors import ImageError, InputError

quick_settings = settings(
    max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
TEXTS = ["合计 12.50", 'say "hi", ok', "007", "NA", ""]
NAMES = [f"图/{k}.png" for k in range(len(TEXTS))]
ROWS = list(zip(NAMES, TEXTS, strict=True))
CLEAN = "".join(f"{name}\t{text}\n" for name, text in ROWS)
PAGE = np.random.default_rng(0).integers(0, 256, (60, 100, 3), np.uint8)
BOX = [[10, 20], [50, 20], [50, 36], [10, 36]]


def write_file(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, np.ndarray):
        content = cv2.imencode(".png", content)[1].tobytes()
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def format_csv(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def list_texts(labels):
    return [sample.text for sample in labels.samples]


@pytest.fixture
def root(tmp_path):
    for k, name in enumerate(NAMES):
        write_file(tmp_path / name, PAGE[:8, : 10 + k])
    return tmp_path


def assert_all_read(labels):
    assert list_texts(labels) == TEXTS
    assert labels.problems == []
    assert [sample.load().shape[1] for sample in labels.samples] == [10, 11, 12, 13, 14]


FILES = {
    "clean": ("list", CLEAN),
    "header": ("list", "Image Path\tLabel\n" + CLEAN),
    "title": ("list", "Receipts, March\n\n图\t答案\n" + CLEAN),
    "backslashes": ("list", CLEAN.replace("/", "\\")),
    "spaces": ("list", CLEAN.replace("\t", " ")),
    "no-break spaces": ("list", CLEAN.replace("计 ", "计\xa0")),
    "sizes": ("list", CLEAN.replace("\n", "\t100\t32\n")),
    "json names": ("list", "".join(f"{json.dumps([name])}\t{text}\n" for name, text in ROWS)),
    "baidu": ("baidu", "".join(f"100\t32\t{name}\t{text}\n" for name, text in ROWS)),
    "icdar": ("icdar-words", "".join(f"{name}, {json.dumps(text, ensure_ascii=False)}\n" for name, text in ROWS)),
    "csv": ("csv", format_csv([("filename", "words"), *ROWS], lineterminator="\n")),
    "bare csv": ("csv", format_csv(ROWS, lineterminator="\n", delimiter=";")),
    "easyocr": ("csv", "filename,words\n" + CLEAN.replace("\t", ",")),
    "typed csv": ("csv", "filename, words\n" + CLEAN.replace("\t", ", ")),
    "columns": ("csv", format_csv([("id", "text", "file"), *((7, t, n) for n, t in ROWS)], delimiter="\t")),
    "doctr": ("doctr", json.dumps(dict(ROWS), indent=1, ensure_ascii=False)),
}


@pytest.mark.parametrize("case", FILES)
def test_format_is_detected_in_any_encoding_and_line_ending(root, case):
    label_format, content = FILES[case]
    for encoding, end in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("gb18030", "\n\n"), ("utf-16", "\r")]:
        path = write_file(root / "标签.txt", content.replace("\n", end).encode(encoding))
        for labels in read_labels(path), read_labels(root), read_labels(path, LabelOptions(label_format)):
            assert labels.label_format == label_format
            assert_all_read(labels)


def test_other_encoding_requires_option(root):
    path = write_file(root / "a.txt", "a.png\tcafé au lait\n".encode("cp1252"))
    with pytest.raises(InputError, match="--encoding"):
        read_labels(path)
    assert list_texts(read_labels(path, LabelOptions(encoding="cp1252"))) == ["café au lait"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [("台北市中山區", "big5"), ("歡迎光臨 謝謝惠顧", "big5"), ("Müller Straße", "latin-1")],
)
def test_encoding_that_decodes_as_gbk_is_rejected(root, text, encoding):
    path = write_file(root / "a.txt", f"a.png\t{text}\n".encode(encoding))
    with pytest.raises(InputError, match=r"rare characters.*--encoding"):
        read_labels(path)
    assert list_texts(read_labels(path, LabelOptions(encoding=encoding))) == [text]
    with pytest.raises(InputError, match="save it as UTF-8") as caught:
        Lexicon.from_file(path)
    assert "--encoding" not in str(caught.value)


def test_spreadsheet_quotes_are_removed(root):
    def read_cells(*cells, label_format=None):
        rows = "".join(f"{k}.png\t{cell}\n" for k, cell in enumerate(cells))
        return list_texts(read_labels(write_file(root / "a.txt", rows), LabelOptions(label_format)))

    assert_all_read(read_labels(write_file(root / "a.txt", format_csv(ROWS, delimiter="\t"))))
    assert read_cells('"1,200.00"', "7", '"3,5"') == ["1,200.00", "7", "3,5"]
    with pytest.raises(InputError, match=r"a.txt:1: .*--label-format csv"):
        read_cells('"1,200.00"', "7")
    assert read_cells('"1,200.00"', "7", label_format="csv") == ["1,200.00", "7"]
    assert read_cells('"1,200.00"', "7", label_format="list") == ['"1,200.00"', "7"]
    for cells in ['"Go, now"', "a, b"], ['"Go, now"', '12"'], ['"Go"', '"a,b"']:
        assert read_cells(*cells) == cells


def test_page_labels_are_read_with_spreadsheet_quotes(root):
    boxes = json.dumps([{"transcription": 'a "b"', "points": BOX}])
    assert list_texts(read_labels(write_file(root / "Label.txt", format_csv([("p.png", boxes)], delimiter="\t")))) == [
        'a "b"'
    ]


def test_untitled_column_is_not_merged_into_label(root):
    with pytest.raises(InputError, match=r"a.csv:2: .*more columns than the header"):
        read_labels(write_file(root / "a.csv", "filename,words\na.png,007,blurry\nb.png,008,\n"))
    assert list_texts(read_labels(write_file(root / "a.csv", "filename,words\na.png,007,\nb.png,008,\n"))) == [
        "007",
        "008",
    ]


def test_workbook_cells_are_read_as_displayed(root):
    book = openpyxl.Workbook()
    for row in ["March"], [], ["Image", "Text", "Note"], *ROWS:
        book.active.append(row)
    book.save(root / "labels.xlsx")
    assert_all_read(read_labels(root))
    sheet = book.create_sheet("More")
    values = [(7, "000"), (1200, "#,##0.00"), (12.5, "General"), (-0.125, "0.00"), (6e18, "0"), (0.5, "0%")]
    for value, number_format in *values, (datetime.date(2024, 2, 1), "mm-dd-yy"):
        sheet.append(["a.png", value])
        sheet.cell(sheet.max_row, 2).number_format = number_format
    book.save(root / "labels.xlsx")
    labels = read_labels(root / "labels.xlsx")
    assert list_texts(labels) == [*TEXTS, "007", "1,200.00", "12.5", "-0.13"]
    assert [problem.origin[-11:] for problem in labels.problems] == ["xlsx:More!5", "xlsx:More!6", "xlsx:More!7"]
    with pytest.raises(InputError, match="not an Excel workbook"):
        read_labels(write_file(root / "cut.xlsx", (root / "labels.xlsx").read_bytes()[:900]))


def test_images_resolve_against_data_dir_or_list_directory(root):
    assert_all_read(read_labels(write_file(root / "lists/a.txt", CLEAN), LabelOptions(data_dir=root)))
    assert_all_read(read_labels(write_file(root / "a.txt", CLEAN), LabelOptions(data_dir=root / "lists")))
    write_file(root / "d/images/a.png", PAGE)
    assert read_labels(write_file(root / "d/labels.json", '{"a.png": "x"}')).samples[0].load().shape == PAGE.shape


def test_invalid_rows_report_line_numbers(root):
    path = write_file(root / "a.txt", f"{CLEAN}\nstray\ngone.png\t x \n{NAMES[0]}\ta\tb\n")
    labels = read_labels(path)
    assert [problem.origin for problem in labels.problems] == [f"{path}:7", f"{path}:9"]
    assert labels.samples[-1].text == " x "
    with pytest.raises(ImageError, match=r"gone\.png"):
        labels.samples[-1].load()


def test_stray_quote_rejects_only_its_row(root):
    labels = read_labels(write_file(root / "a.csv", 'name,value\na.png,"x\nb.png,y\nc.png,z"\n'))
    assert list_texts(labels) == ["y", 'z"']
    assert len(labels.problems) == 1


@pytest.mark.parametrize(
    ("content", "advice"),
    [("", "empty"), ("just words\n", "--delimiter"), ("a.png,x,y\nb.png,z,w\n", "header"), ('{"a.png": ', "JSON")],
)
def test_ambiguous_files_are_rejected(root, content, advice):
    with pytest.raises(InputError, match=advice):
        read_labels(write_file(root / "a.txt", content))


def test_directory_with_two_lists_is_rejected(root):
    write_file(root / "a.txt", CLEAN)
    write_file(root / "b.txt", CLEAN)
    with pytest.raises(InputError, match=r"a\.txt.*b\.txt"):
        read_labels(root)


def test_mjsynth_takes_the_word_from_the_name(root):
    labels = read_labels(write_file(root / "annotation.txt", "./12/3/45_Receipt_63001.jpg 63001\n"))
    assert list_texts(labels) == ["Receipt"]
    assert labels.samples[0].name == str(root / "12/3/45_Receipt_63001.jpg")


@pytest.mark.parametrize("directory", ["scans", "renamed"])
def test_ppocrlabel_boxes_are_cropped(tmp_path, directory):
    polygons = [BOX, [BOX[k] for k in (0, 3, 2, 1)], [BOX[0], BOX[2]], [BOX[0], [30, 20], *BOX[1:]]]
    boxes = [{"transcription": "字", "points": points, "difficult": False} for points in polygons]
    boxes += [{"transcription": text, "points": BOX} for text in ("###", "*", "待识别")] + [{"transcription": "x"}]
    write_file(tmp_path / directory / "p.png", PAGE)
    write_file(tmp_path / directory / "fileState.txt", "C:\\scans\\p.png\t1\n")
    write_file(tmp_path / directory / "Label.txt", f"scans/p.png\t{json.dumps(boxes)}\nscans/q.png\t[]\n")
    labels = read_labels(tmp_path / directory)
    assert [problem.reason for problem in labels.problems] == ["malformed row", "not labelled yet"]
    write_list(labels.samples, tmp_path / "out/crops.txt")
    assert list_texts(labels) == ["字"] * 4
    for sample in labels.samples + read_labels(tmp_path / "out/crops.txt").samples:
        np.testing.assert_array_equal(sample.load(), PAGE[20:36, 10:50])


def test_icdar_page_boxes_are_cropped(tmp_path):
    write_file(tmp_path / "pages/img_1.png", PAGE)
    rows = [
        "10,20,50,20,50,36,10,36,1,000",
        "1,1,9,1,9,9,1,9,###",
        "500,0,900,0,900,9,500,9,far",
        "1,1,1,1,1,1,1,1,dot",
    ]
    path = write_file(tmp_path / "gt/gt_img_1.txt", "\ufeff" + "\r\n".join(rows))
    for labels in read_labels(tmp_path), read_labels(path, LabelOptions(data_dir=tmp_path / "pages")):
        checked = check(labels)
        assert list_texts(checked) == ["1,000"]
        assert len(checked.problems) == 2
        np.testing.assert_array_equal(checked.samples[0].load(), PAGE[20:36, 10:50])


def test_pairs_ignore_recognizer_output(tmp_path):
    for name, content in {"1.bin.png": PAGE, "1.gt.txt": "truth\n", "1.txt": "guess\n", "2.png": PAGE}.items():
        write_file(tmp_path / name, content)
    checked = check(read_labels(tmp_path))
    assert list_texts(checked) == ["truth"]
    assert [problem.reason for problem in checked.problems] == ["no label"]


def test_names_are_labels_only_on_request(tmp_path):
    for name in "Sample011/A_B_1.png", "京/京A12_2.png", "京/._x.png", "京/Thumbs.db", "__MACOSX/x.png":
        write_file(tmp_path / name, PAGE)
    with pytest.raises(InputError, match="--label-format class-folders"):
        read_labels(tmp_path)
    assert list_texts(read_labels(tmp_path, LabelOptions("class-folders"))) == ["A", "京"]
    assert list_texts(read_labels(tmp_path, LabelOptions("file-names"))) == ["A_B", "京A12"]


def test_nested_databases_survive_fork_pickling_and_rewriting(root):
    samples = read_labels(write_file(root / "a.txt", CLEAN)).samples
    write_lmdb(samples[:2], root / "db/a")
    write_lmdb(samples[2:], root / "db/b/deep")
    labels = read_labels(root / "db")
    assert_all_read(labels)
    child = multiprocessing.get_context("fork").Process(target=Sample.load, args=(labels.samples[0],))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert pickle.loads(pickle.dumps(labels.samples)) == labels.samples
    write_lmdb(labels.samples, root / "db/a", overwrite=True)
    assert_all_read(read_labels(root / "db/a"))


def test_damaged_databases_are_rejected(root):
    with lmdb.open(str(root / "unfinished")) as database, database.begin(write=True) as transaction:
        transaction.put(b"image-000000001", bytes(50_000))
    write_file(root / "short/data.mdb", (root / "unfinished/data.mdb").read_bytes()[:20_000])
    write_file(root / "other/data.mdb", b"x" * 9000)
    for name, cause in ("unfinished", "num-samples"), ("short", "truncated"), ("other", "LMDB"):
        with pytest.raises(InputError, match=cause):
            read_labels(root / name)


def encode_field(number, payload):
    size = len(payload)
    return bytes([number << 3 | 2, *([size] if size < 128 else [size & 127 | 128, size >> 7])]) + payload


def test_tfrecord_shards_are_read_until_truncation(root):
    shard = b""
    for name, text in ROWS:
        features = {
            b"text/length": encode_field(3, encode_field(1, bytes([len(text)]))),
            b"image/encoded": encode_field(1, encode_field(1, (root / name).read_bytes())),
            b"text/string": encode_field(1, encode_field(1, text.encode())),
        }
        record = encode_field(
            1,
            b"".join(encode_field(1, encode_field(1, key) + encode_field(2, value)) for key, value in features.items()),
        )
        shard += struct.pack("<QI", len(record), 0) + record + bytes(4)
    assert_all_read(read_labels(write_file(root / "shards/words-000.tfrecord", shard).parent))
    cut = read_labels(write_file(root / "cut.tfrecord", shard[:-9]))
    assert list_texts(cut) == TEXTS[:-1]
    assert cut.problems[0].reason == "damaged shard"


LABELS = st.lists(
    st.lists(st.sampled_from([*'a1 ,;"\\|字\u3000\u2028#[{', ".png"])).map("".join), min_size=1, max_size=5
)


@quick_settings
@given(LABELS)
def test_any_text_round_trips_through_list_and_csv(root, labels):
    assume(not any(text.startswith(" ") for text in labels[::2]))  # if most did, the table would be "name, text"
    image = read_labels(write_file(root / "a.txt", CLEAN)).samples[0].image
    write_list([Sample(text, "", image) for text in labels], root / "b.txt", overwrite=True)
    write_file(root / "b.csv", format_csv([("name", "value"), *((NAMES[0], text) for text in labels)]))
    labels = [text.replace("\xa0", " ") for text in labels]
    for name in "b.txt", "b.csv":
        assert [(s.text, s.image) for s in read_labels(root / name).samples] == [(t, image) for t in labels]


PIECES = ["a.png", "\t", ",", "\n", '"', " ", "[", "]", "{", "}", "1,", "1," * 8, "name,text", '[{"transcription":"x"']
PIECES += [',"points":', "[[1,2],[3,4]]", "null", "}]", "\x01" + "\0" * 11, ";"]


@settings(quick_settings, max_examples=150)
@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([None, *LABEL_FORMATS]))
def test_any_file_gives_samples_or_a_clear_error(tmp_path, content, label_format):
    try:
        check(read_labels(write_file(tmp_path / "a.txt", content), LabelOptions(label_format)))
    except InputError as error:
        assert str(tmp_path) in str(error)
