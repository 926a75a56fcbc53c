"""One self-contained HTML page."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

import jinja2

from regress_cli.records.charts import Chart
from regress_cli.records.findings import TITLES
from regress_cli.records.results import Report
from regress_cli.report.document import page_document, title
from regress_cli.version import __version__
from regress_cli.wording import printable

_MOST_ROWS = 60


def html(report: Report, images: Mapping[str, bytes], *, whole_page: bool = True) -> str:
    """Without `whole_page`, a fragment for a notebook. `images` are PNGs by chart name."""
    blocks = [block for block in page_document(report, _MOST_ROWS) if not isinstance(block, Chart)]
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if isinstance(value, str) else value,
    )
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.render(
        whole_page=whole_page,
        title=title(report),
        warnings=[TITLES[f.code] for f in report.findings if f.severity == "warning"],
        checked=report.command == "diagnose",
        blocks=[(type(block).__name__, block) for block in blocks],
        titles=TITLES,
        charts=[(c, b64encode(images[c.name]).decode()) for c in report.charts if c.name in images],
        version=__version__,
    )
