"""The web page in headless browsers, against a real server."""

import csv
import json
import mimetypes
import re
import shutil
import subprocess

import pytest
from browser_support import PHONE, chromium_only
from PIL import ExifTags, Image
from playwright.sync_api import expect
from server_support import (
    API_KEY,
    BLANK,
    BOOK,
    PAGES,
    PDF,
    POSTER,
    READ,
    STATEMENT,
    STATEMENT_PARAGRAPH,
    STATEMENT_ROWS,
    STATEMENT_TITLE,
    draw_page,
    encode_image,
    encrypt_pdf,
    extract_pdf_words,
    make_line_png,
    start_server,
)
from support import ROOT

expect.set_options(timeout=30_000)

PASTE_IMAGE = """(bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", { type: "image/png" }));
  document.dispatchEvent(Object.assign(new Event("paste"), { clipboardData }));
}"""
RECORD_PASTE = """() => addEventListener("paste", (event) => {
  const types = ["text/plain", "text/html"];
  window.pasted = Object.fromEntries(types.map((type) => [type, event.clipboardData.getData(type)]));
  event.preventDefault();
}, { once: true })"""
# What an input method sends, for a browser whose protocol cannot drive one.
COMPOSE = """([type, data]) => {
  const field = document.activeElement;
  if (type === "compositionstart") field.textBefore = field.textContent;
  else if (type === "compositionupdate") {
    field.textContent = field.textBefore + data;
    field.dispatchEvent(new InputEvent("input", { bubbles: true, isComposing: true, data }));
    field.dispatchEvent(new KeyboardEvent("keydown", { bubbles: true, isComposing: true, key: "ArrowDown" }));
  }
  field.dispatchEvent(new CompositionEvent(type, { bubbles: true, data }));
}"""
PARTIAL_DOWNLOAD = re.compile(r".*\.(part|crdownload)|[\w-]{8}\.\w+")  # Firefox first uses 8 random characters
POSTER_TEXTS = ["Room 2025", "4096"]
PIXELS_PER_POINT = 200 / 72


@pytest.fixture(scope="module")
def server():
    with start_server("--threads", "1", api_key=API_KEY) as client:
        yield client


@pytest.fixture
def open_page(browser, server):
    """Opens a page. A script error, or a request to another host, fails the test."""
    contexts, errors = [], []

    def check_request(request):
        if str(server.base_url) not in request.url and not request.url.startswith("data:"):
            errors.append(request.url)

    def open_page(path="/", api_key=API_KEY, **settings):
        headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
        contexts.append(browser.new_context(extra_http_headers=headers, **settings))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", check_request)
        page.goto(str(server.base_url.join(path)))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def wait_for_download(downloads):
    """Polls the directory, since Playwright misses Firefox's event for a download that a script starts."""
    for path in downloads.iterdir():
        path.unlink()

    def wait_for_download(page):
        for _ in range(600):
            page.wait_for_timeout(100)
            paths = list(downloads.iterdir())
            if len(paths) == 1 and not PARTIAL_DOWNLOAD.fullmatch(paths[0].name) and (data := paths[0].read_bytes()):
                paths[0].unlink()
                return data
        pytest.fail(f"nothing was downloaded: {page.locator('#notice').text_content()}")

    return wait_for_download


@pytest.fixture
def download_file(wait_for_download):
    def download_file(page, file_format):
        request_download(page, file_format)
        return wait_for_download(page)

    return download_file


@pytest.fixture(scope="module")
def open_in_libreoffice(tmp_path_factory):
    """Returns the cells that Calc displays for a file's bytes."""
    if not shutil.which("soffice"):
        pytest.skip("LibreOffice is not on PATH")
    directory = tmp_path_factory.mktemp("libreoffice")
    # Only Calc's import dialog, which a headless run lacks, detects a CSV file's encoding. 76 is UTF-8.
    filters = {
        "csv": "Text - txt - csv (StarCalc):44,34,76",
        "html": "HTML (StarCalc)",
        "xlsx": "Calc MS Excel 2007 XML",
    }

    def open_in_libreoffice(data, suffix):
        (directory / f"input.{suffix}").write_bytes(data)
        command = ["soffice", f"-env:UserInstallation={(directory / 'profile').as_uri()}", "--headless"]
        command += [f"--infilter={filters[suffix]}", "--convert-to", f"csv:{filters['csv']}", "--outdir", "output"]
        subprocess.run([*command, f"input.{suffix}"], cwd=directory, check=True, capture_output=True)
        output = directory / "output/input.csv"
        rows = list(csv.reader(output.read_text("utf-8").splitlines()))
        output.unlink()
        return rows

    return open_in_libreoffice


def choose_files(page, files):
    payloads = [
        {"name": name, "mimeType": mimetypes.guess_type(name)[0] or "", "buffer": data} for name, data in files.items()
    ]
    page.set_input_files("#files", payloads)


def read_files(page, files, expected_status="1 read"):
    choose_files(page, files)
    expect(page.locator("#status")).to_have_text(expected_status)


def click_button(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def request_download(page, file_format):
    page.get_by_text("Download", exact=True).click()
    page.click(f"#downloads [value={file_format}]")


def get_field(page, text):
    return page.locator(".text", has_text=text)


def remove_line(page, text):
    get_field(page, text).click()
    click_button(page, "Remove line")


def toggle_thorough(page):
    with page.expect_response(f"**{PAGES}"):
        page.get_by_label("Thorough").click()
    expect(page.locator("#status")).to_have_text(re.compile("read$"))


def hold_requests(page):
    """Return a function that waits for a request to /v1/pages, and then lets it proceed."""
    routes = []
    page.route(f"**{PAGES}", lambda route: routes.append(route))

    def release_request():
        while not routes:
            page.wait_for_timeout(20)
        with page.expect_response(f"**{PAGES}"):
            routes.pop().continue_()

    return release_request


def read_clipboard(page):
    page.evaluate(RECORD_PASTE)
    page.get_by_text("Restrict the text").click()
    page.get_by_label("Lexicon").press("ControlOrMeta+v")
    page.keyboard.press("Escape")
    return page.evaluate("pasted")


def to_screen(page, x, y):
    """Convert a position in the image's pixels to one on the screen."""
    expect(page.locator("#image")).to_be_visible()
    box = page.locator("#image").bounding_box()
    scale = box["width"] / page.locator("#image").evaluate("image => image.naturalWidth")
    return box["x"] + x * scale, box["y"] + y * scale


def drag_mouse(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end)
    page.mouse.up()


def select_region(page, start, end):
    with page.expect_response(f"**{PAGES}"):
        drag_mouse(page, to_screen(page, *start), to_screen(page, *end))
    expect(page.locator("#notice")).not_to_have_text("Reading the box…")


def parse_csv(data):
    return list(csv.DictReader(data.decode("utf-8-sig").splitlines()))


def correct_statement(page):
    """Correct one cell and fill the empty one. Returns the expected rows."""
    read_files(page, {"statement.pdf": STATEMENT})
    get_field(page, "Ferry Office").fill("渡轮公司")
    page.locator("tr").last.locator("td").nth(1).click()
    page.keyboard.type("n/a")
    rows = [list(row) for row in STATEMENT_ROWS]
    rows[2][0], rows[3][1] = "渡轮公司", "n/a"
    return rows


def test_document_is_shown_as_blocks_and_downloads_as_corrected_markdown(open_page, download_file):
    page = open_page()
    expected_rows = correct_statement(page)
    expect(page.locator(".blocks").get_by_role("heading")).to_contain_text(STATEMENT_TITLE)
    expect(page.locator(".paragraph .text")).to_have_text(STATEMENT_PARAGRAPH)
    expect(page.locator("#help")).to_be_in_viewport()
    get_field(page, STATEMENT_TITLE).fill("Statement")
    toggle_thorough(page)
    expect(page.locator("td .text")).to_have_text([text for row in expected_rows for text in row])
    markdown = download_file(page, "markdown").decode()
    assert markdown.startswith(f"# Statement\n\n{' '.join(STATEMENT_PARAGRAPH)}\n\n")
    assert all(f"| {' | '.join(row)} |" in markdown for row in expected_rows)
    assert "\nCash n/a 12.75" in download_file(page, "text").decode()


def test_libreoffice_opens_the_downloaded_and_copied_tables(open_page, download_file, open_in_libreoffice):
    page = open_page()
    expected_rows = correct_statement(page)
    assert open_in_libreoffice(download_file(page, "xlsx"), "xlsx") == expected_rows
    assert [row[0] for row in open_in_libreoffice(download_file(page, "csv"), "csv")] == [
        row[0] for row in expected_rows
    ]
    assert "007123" in [row[2] for row in open_in_libreoffice(download_file(page, "literals"), "csv")]

    get_field(page, "Cash").fill("=1+1<b>")
    expected_rows[3][0] = "'=1+1<b>"
    click_button(page, "Copy table")
    clipboard = read_clipboard(page)
    assert [row.split("\t") for row in clipboard["text/plain"].splitlines()] == expected_rows
    pasted_rows = open_in_libreoffice(clipboard["text/html"].encode(), "html")
    assert [row[:2] for row in pasted_rows] == [row[:2] for row in expected_rows]
    assert [float(row[2].replace(",", "")) for row in pasted_rows[1:]] == [1183.25, 40.5, 12.75]


def test_chosen_and_pasted_files_are_exported_with_corrections_and_named_gaps(open_page, download_file):
    page = open_page()
    choose_files(page, {"book.pdf": BOOK, "empty.png": b""})
    for text in "007123", "6222021234567890123":
        page.evaluate(PASTE_IMAGE, list(encode_image(draw_page(text, size=(600, 120)))))
    read_files(page, {"a.png": POSTER}, "6 read, 1 failed")
    titles = [*(f"book.pdf, page {number}" for number in (1, 2, 3)), "empty.png", "image.png", "image (2).png", "a.png"]
    expect(page.locator(".title")).to_have_text(titles)

    page.get_by_text("book.pdf, page 2").click()
    expect(page.locator("#image")).to_be_visible()
    page.locator(".text").fill("=1+1<b>")
    assert extract_pdf_words(download_file(page, "pdf")) == [["1001"], ["=1+1<b>"], ["3003"]]
    texts = ["1001", "=1+1<b>", "3003", "", "007123", "6222021234567890123", "Room 2025\n4096"]
    assert [record["text"] for record in json.loads(download_file(page, "json"))["results"]] == texts
    rows = parse_csv(download_file(page, "lines"))
    assert (rows[1]["text"], rows[4]["text"]) == ("'=1+1<b>", "007123")
    assert "the file is empty" in rows[3]["error"]
    texts[3] = "[empty.png: the file is empty]"
    assert download_file(page, "text").decode() == "\n\n".join(texts) + "\n"
    assert "<!-- a.png -->" in download_file(page, "markdown").decode()
    expect(page.locator("#notice")).to_have_text("Not read, and so missing: empty.png.")
    click_button(page, "Copy all")
    assert read_clipboard(page)["text/plain"] == "\n\n".join(texts)


def test_copying_no_text_leaves_the_clipboard_unchanged(open_page):
    page = open_page()
    read_files(page, {"a.png": POSTER})
    click_button(page, "Copy")
    click_button(page, "Clear")
    read_files(page, {"blank.png": BLANK})
    click_button(page, "Copy all")
    expect(page.locator("#notice")).to_have_text("Nothing was copied. There is no text.")
    assert read_clipboard(page)["text/plain"] == "Room 2025\n4096"


def test_sample_shop_sign_is_read(open_page):
    page = open_page()
    read_files(page, {"2_shop.jpg": (ROOT / "dataset/samples/2_shop.jpg").read_bytes()})
    assert page.locator(".preview").text_content() == "OPEN 24 HOURS"


def test_removed_line_stays_removed_after_a_new_result_and_returns_once(open_page):
    page = open_page()
    read_files(page, {"a.png": POSTER})
    remove_line(page, "Room 2025")
    toggle_thorough(page)
    expect(page.locator(".text")).to_have_text(["4096"])
    click_button(page, "Undo")
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)
    toggle_thorough(page)
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)


def test_box_replaces_the_lines_that_it_covers(open_page, download_file):
    page = open_page()
    read_files(page, {"a.png": POSTER})
    get_field(page, "Room 2025").fill("corrected")
    select_region(page, (130, 25), (200, 85))  # a part of the line
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)
    click_button(page, "Undo")
    expect(page.locator(".text")).to_have_text(["corrected", "4096"])
    select_region(page, (20, 15), (300, 180))  # both lines
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)
    toggle_thorough(page)
    assert extract_pdf_words(download_file(page, "pdf")) == [["Room", "2025", "4096"]]
    (record,) = json.loads(download_file(page, "json"))["results"]
    assert record["text"] == "Room 2025\n4096"
    assert record["lines"][0]["points"][2][1] < record["lines"][1]["points"][0][1]


def test_boxed_cell_returns_to_its_row(open_page, download_file):
    page = open_page()
    read_files(page, {"statement.pdf": STATEMENT})
    remove_line(page, "007123")
    select_region(page, *([value * PIXELS_PER_POINT for value in corner] for corner in [(144, 180), (195, 198)]))
    expect(page.locator("td .text")).to_have_text([text for row in STATEMENT_ROWS for text in row])
    assert "Amount\nHarbour Ltd 007123 1,183.25\nFerry" in download_file(page, "text").decode()


def test_short_drag_or_blank_box_adds_no_line(open_page):
    page = open_page()
    read_files(page, {"a.png": POSTER})
    x, y = to_screen(page, 350, 200)
    drag_mouse(page, (x, y), (x + 10, y + 10))
    expect(page.locator("#notice")).to_be_hidden()
    select_region(page, (300, 200), (450, 250))
    expect(page.locator("#notice")).to_have_text("No text was found in the box.")
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)


def test_new_result_keeps_the_caret(open_page):
    page = open_page()
    read_files(page, {"a.png": POSTER})
    release_request = hold_requests(page)
    page.get_by_label("Thorough").check()
    get_field(page, "4096").click()
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    release_request()
    expect(page.locator("#status")).to_have_text("1 read")
    page.keyboard.type("-")
    expect(page.locator(".text")).to_have_text(["Room 2025", "409-6"])


def test_chinese_correction_is_composed_while_a_new_result_arrives(browser, open_page, download_file):
    page = open_page()
    read_files(page, {"a.png": POSTER})
    release_request = hold_requests(page)
    page.get_by_label("Thorough").check()
    get_field(page, "Room 2025").click()
    page.keyboard.press("End")
    if browser.browser_type.name == "chromium":
        session = page.context.new_cdp_session(page)
        session.send("Input.imeSetComposition", {"text": "fang jian", "selectionStart": 9, "selectionEnd": 9})
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
        release_request()
        page.wait_for_timeout(300)
        session.send("Input.insertText", {"text": "房间"})
    else:
        page.evaluate(COMPOSE, ["compositionstart", ""])
        page.evaluate(COMPOSE, ["compositionupdate", "fang jian"])
        release_request()
        page.evaluate(COMPOSE, ["compositionupdate", "房间"])
        page.evaluate(COMPOSE, ["compositionend", "房间"])
    expect(page.locator("#status")).to_have_text("1 read")
    expect(page.locator(".text").first).to_be_focused()
    assert download_file(page, "text").decode() == "Room 2025房间\n4096\n"


def test_page_number_is_visible_beside_a_long_file_name(open_page):
    page = open_page()
    read_files(page, {f"{'Scanned_from_a_multifunction_printer_' * 4}.pdf": BOOK}, "3 read")
    expect(page.locator(".number").nth(1)).to_have_text(", page 2")
    expect(page.locator(".number").nth(1)).to_be_in_viewport(ratio=0.99)


def test_download_asks_for_a_key_that_the_server_now_needs(open_page, wait_for_download):
    page = open_page(api_key=None)
    page.route(
        f"**{PAGES}",
        lambda route: route.continue_(headers=route.request.headers | {"authorization": f"Bearer {API_KEY}"}),
    )
    read_files(page, {"a.png": POSTER})
    request_download(page, "pdf")
    expect(page.locator("#notice")).to_contain_text("needs its API key")
    page.get_by_label("API key").fill(API_KEY)
    page.keyboard.press("Enter")
    assert extract_pdf_words(wait_for_download(page)) == [["Room", "2025", "4096"]]
    expect(page.locator("#notice")).to_be_hidden()


def test_encrypted_pdf_asks_for_its_password(open_page):
    page = open_page()
    read_files(page, {"book.pdf": encrypt_pdf(BOOK, "secret")}, "0 read, 1 failed")
    request_download(page, "pdf")
    expect(page.locator("#notice")).to_contain_text("has not been read")
    page.get_by_label("PDF password").fill("secret")
    page.keyboard.press("Enter")
    expect(page.locator(".preview")).to_have_text(["1001", "2002", "3003"])
    expect(page.locator(".error").first).to_be_hidden()
    expect(page.locator("#notice")).to_be_hidden()


def test_restriction_stays_visible_after_clear_and_reset_restores_the_text(open_page):
    page = open_page()
    page.get_by_text("Restrict the text").click()
    page.get_by_label("Pattern").fill("[0-9]+")
    page.keyboard.press("Escape")
    choose_files(page, {"a.png": BLANK})
    click_button(page, "Clear")
    page.get_by_text("Restricted by pattern").click()
    page.get_by_label("Pattern").fill("(")
    page.keyboard.press("Escape")
    read_files(page, {"b.png": POSTER}, "0 read, 1 failed")
    expect(page.locator(".error")).to_contain_text("not a valid regular expression")
    page.get_by_text("Restricted by pattern").click()
    click_button(page, "Reset")
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)
    expect(page.locator(".error")).to_be_hidden()


@pytest.mark.parametrize("image_format", ["WEBP", "JPEG"])
def test_boxes_lie_on_the_text_of_an_image_with_exif_rotation(open_page, image_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = draw_page(*POSTER_TEXTS).transpose(Image.Transpose.ROTATE_90)
    page = open_page()
    read_files(page, {f"a.{image_format.lower()}": encode_image(stored, image_format, exif=exif)})
    expect(page.locator("#image")).to_have_js_property("naturalWidth", 500)
    page.mouse.click(*to_screen(page, 90, 135))
    expect(get_field(page, "4096")).to_be_focused()


def test_fit_shows_a_whole_portrait_page(open_page):
    page = open_page()
    read_files(page, {"a.png": encode_image(draw_page("Room 2025", size=(1200, 1700)))})
    expect(page.locator("#image")).to_be_visible()
    initial_width = page.locator("#image").bounding_box()["width"]
    click_button(page, "Zoom in")
    assert page.locator("#image").bounding_box()["width"] > initial_width
    click_button(page, "Fit")
    expect(page.locator("#image")).to_be_in_viewport(ratio=0.99)
    assert page.locator("#image").bounding_box()["height"] > 500
    click_button(page, "Width")
    assert page.locator("#image").bounding_box()["width"] == initial_width


def test_image_and_text_are_usable_on_a_phone_in_landscape(open_page):
    page = open_page(viewport={"width": 667, "height": 375})
    read_files(page, {"a.png": POSTER})
    assert page.locator("#viewport").bounding_box()["height"] > 200
    expect(page.locator(".text").first).to_be_in_viewport()


@chromium_only
def test_dropped_directory_is_read(open_page, tmp_path):
    page = open_page()
    (tmp_path / "scans/more").mkdir(parents=True)
    (tmp_path / "scans/more/a.png").write_bytes(POSTER)
    (tmp_path / "scans/notes.txt").touch()
    drop = {"x": 600, "y": 400, "data": {"items": [], "files": [str(tmp_path / "scans")], "dragOperationsMask": 1}}
    session = page.context.new_cdp_session(page)
    for event_type in "dragEnter", "dragOver", "drop":
        session.send("Input.dispatchDragEvent", {"type": event_type, **drop})
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)
    expect(page.locator(".name")).to_have_text(["scans/more/a.png"])
    expect(page.locator("#notice")).to_contain_text("1 of the folder's files")


def test_long_job_shows_its_progress_and_failure_count(open_page, download_file):
    page, routes = open_page(), []

    def continue_first_twelve(route):
        routes.append(route)
        if len(routes) <= 12:
            route.continue_()

    page.route(f"**{PAGES}", continue_first_twelve)
    read_files(
        page, dict.fromkeys((f"{index}.png" for index in range(300)), make_line_png("2025")), "12 read, 288 to go"
    )
    while len(routes) <= 12:
        page.wait_for_timeout(20)
    routes[12].abort()
    expect(page.locator("#status")).to_have_text("12 read, 288 failed")
    expect(page.get_by_role("button", name="Retry failed")).to_be_in_viewport()
    rows = parse_csv(download_file(page, "lines"))
    assert [(row["text"], bool(row["error"])) for row in rows] == [("2025", False)] * 12 + [("", True)] * 288


def test_lines_are_focused_removed_and_added_by_keyboard(open_page):
    page = open_page()
    read_files(page, {"wide.png": encode_image(draw_page(*POSTER_TEXTS, size=(1280, 720)))})
    page.locator("polygon").nth(1).click()
    expect(page.locator(".line.focused .text")).to_have_text("4096")
    page.keyboard.press("ArrowUp")
    expect(page.locator("polygon").first).to_have_class(re.compile("focused"))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # "Remove line"
    expect(page.locator(".text")).to_have_text(["4096"])
    page.get_by_role("button", name="Add a line").focus()
    for key in "Enter", "Shift+ArrowDown", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)


def test_clear_can_be_undone_and_a_reload_warns(open_page):
    page = open_page()
    read_files(page, {"a.png": POSTER, "b.png": BLANK}, "2 read")
    click_button(page, "Clear")
    click_button(page, "Undo")
    expect(page.locator(".name")).to_have_count(2)
    expect(page.locator(".text")).to_have_text(POSTER_TEXTS)
    with page.expect_event("dialog") as warning:
        page.evaluate("setTimeout(() => location.reload())")
    assert warning.value.type == "beforeunload"
    warning.value.dismiss()


def test_failures_keep_the_text_and_name_their_cause(open_page):
    page = open_page(api_key=None)
    choose_files(page, {"a.png": POSTER, "b.png": encode_image(draw_page("77"))})
    for wrong_key in "wrong", "密码":
        page.get_by_label("API key").fill(wrong_key)
        page.keyboard.press("Enter")
        expect(page.locator("#key-error")).to_have_text("That key was not accepted.")
        expect(page.get_by_label("API key")).to_be_focused()
    page.get_by_label("API key").fill(API_KEY)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("2 read")
    page.locator(".text").first.fill("corrected")

    def expect_failure(cause):
        expect(page.locator("#status")).to_have_text(re.compile("failed$"))
        expect(page.locator(".error").last).to_contain_text(cause)
        expect(page.locator(".text")).to_have_text(["corrected", "4096"])

    page.route(f"**{PAGES}", lambda route: route.abort())
    page.get_by_label("Thorough").check()
    expect_failure("cannot be reached")
    for status, cause in (413, "larger than"), (500, "failed on this file"), (502, "proxy"):
        page.route(f"**{PAGES}", lambda route, _, status=status: route.fulfill(status=status, body="<p>"))
        click_button(page, "Retry failed")
        expect_failure(cause)
    page.clock.install()
    hold_requests(page)
    click_button(page, "Retry failed")
    page.clock.fast_forward(61_000)
    expect_failure("did not respond within 60 s")
    page.unroute_all(behavior="ignoreErrors")
    click_button(page, "Retry")
    expect(page.locator("#status")).to_have_text("1 read, 1 failed")
    expect(page.locator(".error").first).to_be_hidden()
    expect(page.locator(".text")).to_have_text(["corrected", "4096"])


@chromium_only
def test_touch_scrolls_selects_and_zooms_on_a_phone(open_page):
    page = open_page(**PHONE)
    read_files(page, {"long.png": encode_image(draw_page("Room 2025", size=(500, 3000)))})
    expect(page.locator(".text")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    session = page.context.new_cdp_session(page)

    def send_gesture(steps):
        """`steps` holds the position of each finger at each step."""
        for index, fingers in enumerate(steps):
            touch_points = [{"x": x, "y": y} for x, y in fingers]
            session.send(
                "Input.dispatchTouchEvent",
                {"type": "touchMove" if index else "touchStart", "touchPoints": touch_points},
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    remove_line(page, "Room 2025")
    click_button(page, "Add a line")
    send_gesture([[to_screen(page, 35 + 55 * step, 28 + 14 * step)] for step in range(5)])
    expect(page.locator(".text")).to_have_text(["Room 2025"])

    x, y = to_screen(page, 250, 250)
    send_gesture([[(x + 6 * step, y - 25 * step)] for step in range(5)])
    expect(page.locator("#viewport")).not_to_have_js_property("scrollTop", 0)
    initial_width = page.locator("#image").bounding_box()["width"]
    send_gesture([[(195 + side * (30 + 12 * step), y) for side in (-1, 1)] for step in range(6)])
    assert page.locator("#image").bounding_box()["width"] > 2 * initial_width
    assert page.evaluate("visualViewport.scale") == 1  # only the image was zoomed
    expect(page.locator("#notice")).to_be_hidden()


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (PAGES, '"text": "2025"'),
        (READ, '"text": "2025"'),
        (PDF, "Download file"),
        ("/predict/{module}", '"text": "Hello"'),
    ],
    ids=["pages", "read", "pdf", "predict"],
)
def test_swagger_ui_executes_its_default_request(open_page, path, expected):
    page = open_page("/docs")
    page.get_by_text(path, exact=True).click()
    click_button(page, "Try it out")
    if path.startswith("/v1"):
        file = {"name": "a.png", "mimeType": "", "buffer": make_line_png("2025")}
        page.locator("input[type=file]").first.set_input_files(file)
    click_button(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text(expected)
