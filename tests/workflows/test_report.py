"""`ppocr eval` and its HTML report."""

import json
import re
import shutil

import cv2
import numpy as np
import pytest
from browser_support import PHONE
from command_support import invoke_ppocr, write_page_labels
from page_support import draw_lines
from playwright.sync_api import expect
from support import render_text, write_lines

from ppocr.runtime.model_directory import find_model
from ppocr.text.confidence import Calibration
from ppocr.workflows.analysis import compute_calibration_error

FORMATTING = "Case, spaces or punctuation only: 521"
PRINTED_AMOUNTS = ["Total 1000", "Price 1250", "Balance 40"]
LABELLED_AMOUNTS = ["Total 100", "Price 12.50", "Balance -40"]


@pytest.fixture(scope="module")
def line_report(tmp_path_factory):
    directory = tmp_path_factory.mktemp("lines")
    texts = ["Exit", "", "46638", "12", "2025", "77", "1250"]
    labels = write_lines(directory, texts, ["EXIT", "5", "46630", "1Ж", "5202x", "77", "12.50"])
    cv2.imwrite(str(directory / "004.png"), cv2.blur(cv2.rotate(render_text("欢迎光临"), cv2.ROTATE_180), (9, 9)))
    (directory / "005.png").write_bytes(b"damaged")
    labels.write_text(labels.read_text() + "000.png\tEXIT\n" * 520 + "gone.png\t1\n")
    invoke_ppocr("eval", labels, "--report", directory / "report.html", exit_code=1)
    return directory / "report.html"


@pytest.fixture(scope="module")
def page_report(tmp_path_factory):
    """Its images have three misread amounts; an unlabelled line and 30 boxes without text; and a damaged file."""
    directory = tmp_path_factory.mktemp("pages")
    amounts, sparse = draw_lines(PRINTED_AMOUNTS, width=360), draw_lines(["Unlabelled"], width=700)
    amounts.save(directory / "amounts.png")
    sparse.save(directory / "sparse.png")
    (directory / "damaged.png").write_bytes(b"damaged")
    box = np.array([[0, 75], [20, 75], [20, 95], [0, 95]])
    absent = [(f"<i>absent{index}", np.add(box, (22 * index, 0))) for index in range(30)]
    boxes = {
        "amounts.png": zip(LABELLED_AMOUNTS, amounts.polygons, strict=True),
        "sparse.png": absent,
        "damaged.png": [("lost", box)],
    }
    labels = write_page_labels(directory / "Label.txt", boxes)
    result = invoke_ppocr("eval", labels, "--format=jsonl", "--report", directory / "report.html", exit_code=1)
    (directory / "scores.json").write_text(result.stdout)
    return directory / "report.html"


def read_sections(report_path):
    """Return the HTML of each group of errors by its title."""
    return dict(re.findall(r"<section><h3>(.*?)</h3>(.*?)</section>", report_path.read_text("utf-8"), re.DOTALL))


def test_eval_reports_exact_and_normalized_accuracy(tmp_path):
    labels = write_lines(tmp_path, ["TOTAL DUE 42", "出口", "Exit", "12"], ["TOTALDUE42", "出口", "EXIT", "13"])
    record = json.loads(invoke_ppocr("eval", labels, "--format", "jsonl").stdout)
    assert [record[name] for name in ("lines", "strict", "space_blind", "folded")] == [4, 0.25, 0.5, 0.75]
    assert record["thresholds"][0] == {"threshold": 0, "accepted": 1, "right": 0.25}


def test_refitting_corrects_overconfidence_and_small_sample_changes_little():
    rng = np.random.default_rng(0)
    log_probabilities = np.log(rng.beta(3, 0.5, 4000)).tolist()
    is_correct = [rng.random() < Calibration(0.6, -0.8)(value) for value in log_probabilities]
    fitted = Calibration().fit_to_lines(log_probabilities[:2000], is_correct[:2000])
    assert compute_calibration_error(list(map(Calibration(), log_probabilities[2000:])), is_correct[2000:]) > 0.15
    assert compute_calibration_error(list(map(fitted, log_probabilities[2000:])), is_correct[2000:]) < 0.04
    assert Calibration().fit_to_lines([-0.01] * 3, [True] * 3)(-0.7) == pytest.approx(0.5, abs=0.05)


def test_report_compares_models_and_escapes_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = write_lines(tmp_path, ["46638", "出口", "12"], ["<script>alert(1)</script>", "出口", "12"])
    (tmp_path / "002.png").unlink()
    shutil.copytree(find_model(None), tmp_path / "<b>")
    result = invoke_ppocr("eval", labels, "--compare", "<b>", "--report", "report.html", exit_code=1)
    assert "002.png" in result.stderr
    assert "33.3%" in result.stdout
    document = (tmp_path / "report.html").read_text("utf-8")
    for expected in "Likely label errors: 1", "cannot be read: 1", "Only &lt;b&gt; is correct: 0", "data:image/jpeg":
        assert expected in document
    for unexpected in "<script", "<b>", "http://", "https://":
        assert unexpected not in document


def test_incorrect_lines_are_all_listed_by_cause(line_report):
    groups = read_sections(line_report)
    assert next(iter(groups)) == FORMATTING
    assert groups[FORMATTING].count("<img") == 521
    assert "001.png" in groups["Read as empty: 1"]
    assert "003.png" in groups["Outside the dictionary: 1"]
    assert "002.png" in next(html for title, html in groups.items() if title.startswith("Likely label errors"))
    assert all(name in groups["Rows that cannot be read: 2"] for name in ("005.png", "gone.png"))
    assert "rotated by 180°" in "".join(groups.values())


def test_lost_decimal_point_in_crop_is_misread(line_report):
    (title,) = (title for title, html in read_sections(line_report).items() if "006.png" in html)
    assert title.startswith("Misread")


def test_page_scores_count_changed_amounts_and_errors_by_cause(page_report):
    scores = json.loads(page_report.with_name("scores.json").read_text())["pages"]
    assert scores["whole"] == 0
    assert scores["right"] == len("Total100Price1250Balance40") - 2
    errors = {cause: count for cause, count in scores["errors"].items() if count}
    assert errors == {"misread": 3, "not_detected": 30, "false_detection": 1, "unreadable_image": 1}


def test_browser_shows_changed_amounts_and_links_to_their_image(browser, page_report):
    page = browser.new_page()
    page.goto(page_report.as_uri())
    page.locator("#pages").get_by_label("Misread: 3").check()
    rows = page.locator(".row:visible")
    expect(rows).to_contain_text(LABELLED_AMOUNTS)
    expect(rows).to_contain_text(PRINTED_AMOUNTS)
    expect(rows.locator("mark")).to_have_text(["0", ".", "-"])
    rows.first.get_by_role("link", name="amounts.png").click()
    expect(page.locator(":target h3")).to_have_text("amounts.png")
    expect(page.locator(":target img")).to_be_in_viewport()


def test_browser_shows_every_error_of_an_image(browser, page_report):
    page = browser.new_page()
    page.goto(page_report.as_uri())
    page.get_by_label("Not detected: 30").check()
    page.locator("#pages").get_by_text("Show 21 to 30").click()
    rows = page.locator(".row:visible")
    expect(rows).to_have_count(30)
    expect(rows.last).to_contain_text("<i>absent29")
    expect(rows.locator("img")).to_have_count(30)


def test_browser_explains_terms_and_separates_second_pass(browser, page_report):
    page = browser.new_page()
    page.goto(page_report.as_uri())
    for term in "Precision:", "Recall:", "Character F-score:":
        expect(page.locator("dt", has_text=term)).to_be_visible()
    expect(page.get_by_role("heading", name="Errors in the text: 35")).to_be_visible()
    expect(page.get_by_text("A second, separate pass")).to_be_visible()
    expect(page.get_by_text("Incorrect lines:")).to_be_hidden()
    page.get_by_text("Show the scores and errors on crops").click()
    expect(page.get_by_text("Incorrect lines:")).to_be_visible()


def test_browser_filters_lines_by_cause_up_to_last_row(browser, line_report):
    page, request_urls = browser.new_page(), []
    page.on("request", lambda request: request_urls.append(request.url))
    page.goto(line_report.as_uri())
    for term in "Accepts", "Calibration error:", "Edit similarity:":
        expect(page.locator("p, dt", has_text=term)).to_be_visible()
    page.get_by_label("Read as empty: 1").check()
    expect(page.locator(".row:visible")).to_contain_text(["001.png"])
    expect(page.locator(".row:visible")).to_have_count(1)
    page.get_by_label(FORMATTING).check()
    page.get_by_text("Show 421 to 521").click()
    last_row = page.locator(".row:visible").last
    last_row.scroll_into_view_if_needed()
    expect(last_row).to_contain_text("labels.txt:527")
    expect(last_row.locator("img")).not_to_have_js_property("naturalWidth", 0)
    assert all(url.startswith("data:") or url == line_report.as_uri() for url in request_urls)


def test_report_fits_phone_without_breaking_heading_words(browser, page_report):
    page = browser.new_page(viewport=PHONE["viewport"])
    page.goto(page_report.as_uri())
    page.get_by_text("Show the scores and errors on crops").click()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    broken_words = page.evaluate(
        """() => [...document.querySelectorAll("th")].filter(cell => cell.firstChild).flatMap(cell =>
            [...cell.textContent.matchAll(/\\w+/g)].filter(word => {
                const range = new Range();
                range.setStart(cell.firstChild, word.index);
                range.setEnd(cell.firstChild, word.index + word[0].length);
                return range.getClientRects().length !== 1;
            }).map(String))"""
    )
    assert broken_words == []


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_report_follows_dark_theme(browser, line_report):
    page = browser.new_page(color_scheme="dark", **PHONE)
    page.goto(line_report.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(255, 255, 255)"
