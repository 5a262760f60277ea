"""The saved page, as a file and in a browser."""

import html
import json
import os
import re
import shutil
import subprocess

import matplotlib.pyplot as plt
import pytest

from skdisc.report import _report, analyze
from skdisc.report._comparison import RULES
from tests.helpers import two
from tests.plot.figures import awkward, layout_faults

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
# Runs once the page has loaded, and replaces it with what was measured.
MEASURE = """<script>onload = () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const boxes = all(".skdisc-report > *").map((e) => e.getBoundingClientRect());
  document.body.textContent = JSON.stringify({
    images: all("img").map((image) => image.naturalWidth),
    markup: all("b, i").length,
    cells: all("td").map((cell) => cell.textContent),
    too_wide: all("html, .scroll, td, th, p, li")
      .filter((e) => e.scrollWidth > e.clientWidth + 1).map((e) => e.textContent),
    overlaps: boxes.filter((box, i) => i && box.top < boxes[i - 1].bottom).length,
  });
}</script>"""


@pytest.fixture(scope="module", params=[(2, 2, 20), (20, 50, 8)], ids=str)
def saved(request, tmp_path_factory):
    X, y = awkward(*request.param)
    X["<b>remark</b>"] = "<i>none</i> & é"
    with pytest.MonkeyPatch.context() as patch:
        for slow in ("regularised quadratic", "kernel"):  # two table rows fewer
            patch.delitem(RULES, slow)
        result = analyze(
            X, y, priors="equal", random_state=0, n_resamples=10, progress=False
        )
    return result, result.save(tmp_path_factory.mktemp("page") / "report.html")


def test_the_page_is_self_contained(saved):
    result, file = saved
    page = file.read_text("utf-8")
    sources = re.findall(r'(?:src|href)="([^,"]*)', page)
    assert sources == ["data:image/png;base64"] * 5
    assert not re.search(r"<script|<link|url\(|@import|<b>|<i>", page)
    assert "&lt;i&gt;none&lt;/i&gt; &amp; é" in page
    assert result._repr_html_() in page


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_in_a_browser_labels_stay_text_and_nothing_is_cut_off(saved, tmp_path):
    result, file = saved
    measured = tmp_path / "measured.html"
    measured.write_text(file.read_text("utf-8") + MEASURE, "utf-8")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-sync",
        "--disable-background-networking",
        "--disable-component-update",
        "--window-size=1100,900",
        "--dump-dom",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [BROWSER, *flags, f"--user-data-dir={tmp_path / 'profile'}"]
    page = subprocess.run(
        [*command, measured.as_uri()], capture_output=True, check=True, timeout=120
    ).stdout.decode()
    found = json.loads(html.unescape(re.search("<body>(.*)</body>", page, re.S)[1]))
    assert len(found["images"]) == 5 and min(found["images"]) > 500
    assert (found["markup"], found["too_wide"], found["overlaps"]) == (0, [], 0)
    for name in [*result.features, *result.model.classes_]:
        assert any(cell.endswith(name) for cell in found["cells"])


def test_one_feature_other_endings_and_no_matplotlib(tmp_path, monkeypatch):
    result = analyze(*two(0, 10, 1), random_state=0, n_resamples=10, progress=False)
    opened = plt.get_fignums()
    faults = {name: layout_faults(f) for name, f in result.figures().items()}
    assert plt.get_fignums() == opened
    assert faults == {"densities": [], "quantiles": [], "canonical": []}
    with pytest.raises(ValueError, match=r"must end in \.html"):
        result.save(tmp_path / "report.pdf")
    monkeypatch.setattr(_report, "find_spec", lambda name: None)
    page = result.save(str(tmp_path / "report.html")).read_text("utf-8")
    assert "Install matplotlib" in page and "<table" in page and "<img" not in page
