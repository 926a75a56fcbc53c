"""One self-contained HTML page."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

import jinja2

from regress_cli.checks.registry import TITLES
from regress_cli.report.document import page_document, title, warning_titles
from regress_cli.results.charts import Chart
from regress_cli.results.records import Report
from regress_cli.version import __version__
from regress_cli.wording import printable

_MOST_ROWS = 60


def html(report: Report, images: Mapping[str, bytes], *, whole_page: bool = True) -> str:
    """Without `whole_page`, a fragment for a notebook. `images` are PNGs by chart name."""
    above, below = (
        [(type(block).__name__, block) for block in blocks if not isinstance(block, Chart)]
        for blocks in page_document(report, _MOST_ROWS)
    )
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(
        whole_page=whole_page,
        title=title(report),
        warnings=warning_titles(report),
        checked=report.command == "diagnose",
        above=above,
        below=below,
        titles=TITLES,
        charts=[(c, b64encode(images[c.name]).decode()) for c in report.charts if c.name in images],
        version=__version__,
    )
