"""`ppocr serve` as a real process, called over loopback."""

import base64
import json
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPResponse
from pathlib import Path
from statistics import fmean

import pytest
from click.testing import CliRunner
from PIL import Image, ImageFilter
from server_support import (
    API_KEY,
    OCR_REC,
    OCR_SYSTEM,
    READ,
    build_files,
    build_hub_body,
    draw_line,
    encode_image,
    make_line_png,
    start_server,
    wait_until,
)
from support import render_ambiguous_word

from ppocr import DecodeOptions, Lexicon, Recognizer
from ppocr.cli import main
from ppocr.runtime.model_directory import find_model

MEGABYTE = 2**20


def compute_mean_score(result):
    return pytest.approx(fmean(character.score for character in result.characters) if result.text else 0, abs=1e-4)


def read_response(connection):
    with connection, HTTPResponse(connection) as response:
        response.begin()
        return response.status, json.load(response)


@pytest.fixture(scope="module")
def server():
    with start_server("--threads", "2") as client:
        yield client


@pytest.fixture(scope="module")
def limited_server():
    with start_server("--threads", "1", "--max-queue", "1", "--max-body-mb", "1", api_key=API_KEY) as client:
        yield client


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer()


def test_hubserving_nests_all_lines_in_one_list(server, recognizer):
    blank, large, long = encode_image(Image.new("L", (90, 30))), make_line_png("2468", 700), make_line_png("1357 " * 60)
    images = [make_line_png("2025"), large, blank, long, *(make_line_png(str(7**index)) for index in range(40))]
    expected = [{"confidence": compute_mean_score(r), "text": r.text} for r in map(recognizer.read, images)]
    assert expected[0]["text"] == "2025"
    assert server.post(OCR_REC, json=build_hub_body(*images)).json() == {
        "msg": "",
        "results": [expected],
        "status": "000",
    }


def test_hubserving_confidence_is_the_mean_character_score(server, recognizer):
    result = recognizer.read(render_ambiguous_word())
    ((record,),) = server.post(OCR_REC, json=build_hub_body(render_ambiguous_word())).json()["results"]
    assert record["confidence"] == compute_mean_score(result)
    assert record["confidence"] > result.confidence


def test_a_48_megapixel_photo_is_accepted_by_default(server):
    photo = Image.new("L", (8064, 6048), 255)
    photo.paste(draw_line("Room 2025", 400), (2000, 2500))
    jpeg = encode_image(photo, "JPEG").ljust(25 * MEGABYTE, b"\0")  # the size of a detailed photo
    ((record,),) = server.post(OCR_SYSTEM, json=build_hub_body(jpeg)).json()["results"]
    assert record["text"] == "Room 2025"


def test_base64_may_be_wrapped_or_a_data_url(server):
    wrapped = base64.encodebytes(make_line_png("2025")).decode()
    body = server.post(OCR_REC, json={"images": [wrapped, f"data:image/png;base64,{wrapped}"]}).json()
    assert [record["text"] for record in body["results"][0]] == ["2025", "2025"]


@pytest.mark.parametrize(
    ("module", "body", "http_status", "status", "message"),
    [
        (
            "ocr_rec",
            {"json": build_hub_body(make_line_png("1"), b"words", make_line_png("2"))},
            200,
            "101",
            "images[1]: not a JPEG",
        ),
        ("ocr_rec", {"json": build_hub_body(make_line_png("2025")[:200])}, 200, "101", "is truncated"),
        ("ocr_rec", {"json": build_hub_body(b"P5 9000 8000 255 ")}, 200, "101", "limit of 64,000,000 pixels"),
        ("ocr_rec", {"json": build_hub_body(b"P5 60000 50000 255 ")}, 200, "101", "images[0]: 60000x50000 is more"),
        ("ocr_rec", {"json": {"images": ["abcde"]}}, 200, "101", "images[0]: not valid base64"),
        ("ocr_rec", {"json": {"images": ["图"]}}, 200, "101", "images[0]: not valid base64"),
        ("ocr_rec", {"json": {"images": ["", 7]}}, 200, "101", "images[1]"),
        ("ocr_rec", {"json": {"images": []}}, 200, "101", "images"),
        ("ocr_rec", {"json": {}}, 200, "101", "images"),
        ("ocr_rec", {"json": []}, 200, "101", "the body"),
        ("ocr_rec", {"json": {**build_hub_body(make_line_png("1")), "paths": ["a.png"]}}, 200, "101", "paths"),
        ("ocr_rec", {"json": {"images": [""] * 257}}, 413, "101", "at most 256 images"),
        ("ocr_rec", {"json": {"images": [[]] * 100_000}}, 413, "101", "at most 256 images"),
        ("ocr_rec", {"content": "[" * 9999, "headers": {"Content-Type": "application/json"}}, 400, "101", "JSON"),
        ("ocr_rec", {"data": {"images": "abcd"}}, 200, "112", "application/json"),
        (
            "ocr_cls",
            {"json": build_hub_body(make_line_png("1"))},
            200,
            "111",
            "ocr_cls is not available: this server has ocr_system",
        ),
    ],
)
def test_hubserving_failures(server, module, body, http_status, status, message):
    response = server.post(f"/predict/{module}", **body)
    assert (response.status_code, response.json()["status"], response.json()["results"]) == (http_status, status, "")
    assert message in response.json()["msg"]


def test_sixteen_clients_get_what_predict_prints(server, recognizer, tmp_path):
    for index in range(64):
        (tmp_path / f"{index:02}.png").write_bytes(make_line_png(f"No {3**index}", 24 + index % 20))
    printed = CliRunner().invoke(main, ["predict", str(tmp_path), "--format", "jsonl"]).stdout
    records = list(map(json.loads, printed.splitlines()))

    def send_request(index):
        image = Path(records[index]["path"]).read_bytes()
        if index % 2:
            record = server.post(OCR_REC, json=build_hub_body(image)).json()["results"][0][0]
        else:
            record = server.post(READ, files=build_files(image)).json()["results"][0]
        return record["text"], record["confidence"]

    def get_expected(index):
        result = recognizer.read(records[index]["path"])
        return records[index]["text"], compute_mean_score(result) if index % 2 else records[index]["confidence"]

    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(send_request, range(64))) == list(map(get_expected, range(64)))


def test_batched_requests_keep_separate_options(server, recognizer):
    image, allowed = make_line_png("2025"), [None, "7", "🙂"] * 16

    def send_request(allow):
        response = server.post(READ, files=build_files(*[image] * 3), data={"allow": allow})
        return (
            [record["text"] for record in response.json()["results"]] if response.is_success else response.status_code
        )

    expected = [["2025"] * 3, [recognizer.read(image, DecodeOptions(allow="7")).text] * 3, 422]
    with ThreadPoolExecutor(16) as clients:
        assert list(clients.map(send_request, allowed)) == expected * 16


def test_each_file_gets_a_result_or_an_error(server):
    first, bad, last = server.post(READ, files=build_files(make_line_png("2025"), b"", make_line_png("4096"))).json()[
        "results"
    ]
    assert (first["name"], first["text"], first["angle"], last["text"]) == ("图0.png", "2025", 0, "4096")
    assert bad == {"name": "图1.png", "error": "图1.png: the file is empty"}
    none = server.post(READ, files=build_files(b"words"))
    assert none.status_code == 422
    assert "not a JPEG" in none.json()["results"][0]["error"]


@pytest.mark.parametrize(
    "options",
    [
        {"allow": "0123456789"},
        {"pattern": "[a-z]+ [0-9]", "ignore_case": True},
        {"word_prior": False},
        {"thorough": True},
        {"lexicon": ["Room 57", "Door 1"]},
        {"lexicon": ["Door 1"], "lexicon_prior": 0.1, "n_best": 3, "beam_width": 8},
    ],
)
def test_options_act_as_in_the_library(server, recognizer, options):
    image, entries = (
        render_ambiguous_word() if options.keys() & {"word_prior", "thorough"} else make_line_png("Room 51"),
        options.get("lexicon"),
    )
    expected = recognizer.read(image, DecodeOptions(**{**options, "lexicon": entries and Lexicon(entries)}))
    assert expected != recognizer.read(image)
    form = {**options, "lexicon": "\r\n".join(entries or []), "characters": True}
    body = server.post(READ, files=build_files(image), data=form).json()
    assert body == {"results": [{"name": "图0.png", **expected.to_dict(characters=True)}]}


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"pattern": "("}, "not a valid regular expression"),
        ({"lexicon": "🙂"}, "outside the model's dictionary"),
        ({"lexicon_prior": 0.5}, "needs a lexicon"),
        ({"lexicon_prior": "nan"}, "lexicon_prior"),
        ({"fast": True, "thorough": True}, "thorough"),
        ({"n_best": 21}, "n_best"),
        ({"alow": "1"}, "alow"),
    ],
)
def test_bad_options_are_named(server, form, message):
    response = server.post(READ, files=build_files(make_line_png("1")), data=form)
    assert response.status_code == 422
    assert message in response.json()["detail"]


def test_fallback_model_rereads_low_confidence_lines_unless_fast(tmp_path):
    fallback_directory = shutil.copytree(find_model(None), tmp_path / "fallback")
    spec = json.loads((fallback_directory / "model.json").read_text("utf-8"))
    spec["characters"] = spec["characters"].translate(str.maketrans("aA", "Aa"))  # makes its results recognizable
    (fallback_directory / "model.json").write_text(json.dumps(spec))
    images = [
        encode_image(draw_line("Restaurant").filter(ImageFilter.GaussianBlur(radius / 4))) for radius in range(12, 28)
    ]
    recognizer = Recognizer(fallback_model=fallback_directory)
    expected = {
        fast: [result.text for result in recognizer.read_many(images, DecodeOptions(fast=fast))]
        for fast in (False, True)
    }
    assert expected[False] != expected[True]
    with start_server("--threads", "1", "--fallback-model", str(fallback_directory)) as server:
        for fast, expected_texts in expected.items():
            records = server.post(READ, files=build_files(*images), data={"fast": fast}).json()["results"]
            assert [record["text"] for record in records] == expected_texts


def test_a_form_has_limits_too(server):
    assert server.post(READ, files=build_files(*[b"x"] * 257)).status_code == 413
    assert server.post(READ, files=build_files(b"x"), data={"lexicon": "x" * (MEGABYTE + 1)}).status_code == 400


def test_the_key_guards_reading_only(limited_server):
    def get_status(path, **arguments):
        return limited_server.post(path, json=build_hub_body(make_line_png("1")), **arguments).status_code

    assert get_status(OCR_REC) == get_status(OCR_REC, auth=("anyone", API_KEY)) == 200
    for wrong in (b"", b"Bearer open", b"Basic \xff", b"Bearer \xff"):
        assert (
            get_status(OCR_REC, headers={b"Authorization": wrong})
            == get_status(READ, headers={b"Authorization": wrong})
            == 401
        )
    assert [limited_server.get(path, headers={"Authorization": ""}).status_code for path in ("/", "/health")] == [
        200,
        200,
    ]
    assert limited_server.get("/openapi.json").json()["paths"][READ]["post"]["security"]


def test_a_large_body_is_rejected_with_or_without_a_length(limited_server):
    for content in (bytes(MEGABYTE + 1), iter([bytes(MEGABYTE), b"x"])):
        response = limited_server.post(READ, content=content)
        assert (response.status_code, "limit of 1 MB" in response.json()["detail"]) == (413, True)


def test_stalled_uploads_fill_their_budget_but_not_the_queue(limited_server):
    def get_large_upload_status():
        return limited_server.post(OCR_REC, content=bytes(MEGABYTE)).status_code

    with ExitStack() as stack:
        for _ in range(4):
            connection = stack.enter_context(
                limited_server.send_headers(limited_server.build_request("POST", OCR_REC, content=bytes(MEGABYTE)))
            )
            connection.sendall(bytes(MEGABYTE - 1000))
        wait_until(lambda: limited_server.get_metric("ppocr_held_bytes") == 4 * (MEGABYTE - 1000))
        assert get_large_upload_status() == 503
        assert limited_server.post(OCR_REC, json=build_hub_body(make_line_png("2025"))).json()["status"] == "000"
    wait_until(lambda: limited_server.get_metric("ppocr_held_bytes") == 0)
    assert get_large_upload_status() == 200


def test_a_full_queue_rejects_requests_until_its_client_disconnects(limited_server):
    read = limited_server.get_metric('ppocr_images_total{outcome="read"}')
    slow = limited_server.build_request(
        "POST", READ, files=build_files(*[make_line_png("2468")] * 256), data={"beam_width": 128, "n_best": 20}
    )
    with limited_server.send_headers(slow) as connection:
        connection.sendall(slow.read())
        wait_until(lambda: limited_server.get("/ready").status_code == 503)
        rejected = limited_server.post(OCR_REC, json=build_hub_body(make_line_png("1")))
        assert (rejected.status_code, rejected.headers["Retry-After"]) == (503, "1")
    wait_until(lambda: limited_server.get("/ready").status_code == 200)
    assert limited_server.post(OCR_REC, json=build_hub_body(make_line_png("1"))).json()["status"] == "000"
    assert limited_server.get_metric('ppocr_requests_total{api="plain",status="499"}') == 1
    assert limited_server.get_metric('ppocr_images_total{outcome="read"}') == read + 1


def test_shutdown_finishes_requests_and_a_silent_upload_times_out():
    with start_server("--threads", "1", "--upload-timeout", "2") as server:
        request = server.build_request("POST", OCR_REC, json=build_hub_body(make_line_png("2025")))
        silent, late = server.send_headers(request), server.send_headers(request)
        server.process.terminate()

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex((request.url.host, request.url.port)) != 0

        wait_until(is_closed)
        late.sendall(request.read())
        assert read_response(late)[1]["results"][0][0]["text"] == "2025"
        assert read_response(silent)[0] == 408


def test_a_hubserving_config_starts_workers_with_aggregated_metrics(tmp_path):
    module = {"init_args": {"version": "1.0.0", "use_gpu": False}, "predict_args": {}}
    config = {"modules_info": {"ocr_rec": module}, "port": 8867, "use_multiprocess": True, "workers": 2}
    (path := tmp_path / "config.json").write_text(json.dumps(config))
    with start_server("-c", str(path)) as server:
        assert server.base_url.port != 8867  # the flag wins
        for _ in range(20):
            server.post(OCR_REC, json=build_hub_body(make_line_png("1")), headers={"Connection": "close"})
        assert server.get_metric('ppocr_images_total{outcome="read"}') == 20
        assert "process_" not in server.get("/metrics").text  # these describe a single process


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("{", "not JSON"),
        ('{"modules_info": {"ocr_cls": {}}}', "ocr_cls is not available"),
        ('{"modules_info": {"ocr_rec": {}}, "prot": 1}', "nearest known one is 'port'"),
    ],
)
def test_a_bad_config_is_one_message(tmp_path, config, message):
    (path := tmp_path / "config.json").write_text(config)
    result = CliRunner().invoke(main, ["serve", "-c", str(path)])
    assert (result.exit_code, message in result.stderr) == (1, True)


def test_the_client_script_reports_each_image(server, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"words")
    (tmp_path / "good.png").write_bytes(make_line_png("2025"))
    script, url = Path(__file__).parents[2] / "tools/test_hubserving.py", str(server.base_url.join(OCR_REC))
    for arguments in ([url, tmp_path], [f"--server_url={url}", "--image_dir", tmp_path, "--output", tmp_path / "out"]):
        run = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True)
        assert (run.returncode, '"text": "2025"' in run.stdout, "bad.png: status 101" in run.stderr) == (1, True, True)
    assert json.loads((tmp_path / "out/good.png.json").read_text())[0]["text"] == "2025"
