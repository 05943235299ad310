"""Writing one view in every format. Import this late: it loads Jinja2."""

from pathlib import Path

from merge_system.report.html import render_html
from merge_system.report.markdown import render_markdown
from merge_system.report.sarif import render_sarif
from merge_system.report.view_model import View


def write_formats(view: View, folder: Path) -> None:
    for suffix, render in (("html", render_html), ("md", render_markdown), ("sarif", render_sarif)):
        (folder / f"report.{suffix}").write_bytes(render(view).encode())
