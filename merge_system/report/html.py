"""Pages that are one file each, with nothing to fetch."""

import base64
import hashlib
import re
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from merge_system.report.outline import Outline, items_of
from merge_system.report.scanner_labels import scanner_label
from merge_system.text.display import count


def render_page(template: str, script_name: str = "", **values: object) -> str:
    """Any template that extends `base.html`. Text must have been through `text.display`.

    `script_name` is a file beside the template. The page's policy names its hash, so that no other script can run.
    """
    environment = Environment(
        loader=PackageLoader("merge_system.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": count, "number": "{:,}".format, "prose": _prose, "findings": items_of}
    environment.filters["scanner_label"] = scanner_label
    common = files("merge_system.web").joinpath("static/common.css").read_text(encoding="utf-8")
    script = ""
    if script_name:
        script = files("merge_system.report").joinpath(f"templates/{script_name}").read_text(encoding="utf-8")
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(template)
    return page.render(common_css=Markup(common), script=Markup(script), script_hash=script_hash, **values)


def render_html(outline: Outline) -> str:
    return render_page("report.html", outline=outline)


def _prose(text: str) -> Markup:
    """Messages quote code in backticks, and the code may hold some of its own."""
    parts = re.split(r"(?<![^\s(])`(.{1,400}?)`(?![^\s,.;:)'])", text)
    # `re.split` puts the quoted parts at the odd places.
    parts[1::2] = [Markup("<code>%s</code>") % part for part in parts[1::2]]
    return Markup().join(parts)
