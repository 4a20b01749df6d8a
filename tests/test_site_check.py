import runpy
from pathlib import Path

import pytest

problems = runpy.run_path(Path(__file__).parents[1] / "docs" / "check_site.py")["problems"]


def faults(site, html, css=""):
    (site / "other page.html").write_text('<h1 id="top">Other</h1>')
    (site / "index.html").write_text(html)
    (site / "look.css").write_text(css)
    return list(problems(site))


def test_a_sound_site_passes(tmp_path):
    html = (
        '<link href="look.css?v=1"><a href="other%20page.html#top">x</a><a href="https://example.org">y</a>'
    )
    assert faults(tmp_path, html, "p { background: url('data:image/png;base64,AA') }") == []


@pytest.mark.parametrize(
    ("html", "css", "fault"),
    [
        ('<a href="gone.html">x</a>', "", "broken link"),
        ('<img src="gone.png">', "", "broken link"),
        ('<a href="other%20page.html#bottom">x</a>', "", "missing anchor"),
        ('<script src="https://example.org/a.js"></script>', "", "another host"),
        ('<link rel="stylesheet" href="//example.org/a.css">', "", "another host"),
        ('<style>@import "https://example.org/a.css";</style>', "", "another host"),
        ("", "@font-face { src: url(https://example.org/a.woff) }", "another host"),
    ],
)
def test_each_kind_of_fault_is_found(tmp_path, html, css, fault):
    (found,) = faults(tmp_path, html, css)
    assert fault in found
