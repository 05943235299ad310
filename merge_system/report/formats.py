"""Writing one outline in every format. Import this late: it loads Jinja2."""

from pathlib import Path

from merge_system.report.html import render_html
from merge_system.report.markdown import render_markdown
from merge_system.report.outline import Outline
from merge_system.report.sarif import render_sarif


def write_formats(outline: Outline, folder: Path) -> None:
    for suffix, render in (("html", render_html), ("md", render_markdown), ("sarif", render_sarif)):
        (folder / f"report.{suffix}").write_bytes(render(outline).encode())
