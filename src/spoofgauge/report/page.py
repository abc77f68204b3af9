"""One HTML file that opens offline. By default it holds no audio and names no clip."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from ruamel.yaml import YAML

from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report import breakdowns, charts, conclusions, det_curves, findings, names, paper_tables, search
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.excerpts import Excerpt
from spoofgauge.report.explorer import Explorer

# Each is templates/NAME.html.jinja, which gets `corpus`. One that has nothing to say of a corpus is left out.
SECTIONS = {
    "answer": "Findings",
    "ranking": "Ranking",
    "deployment": "Deployment",
    "explorer": "Mistakes",
    "search": "Search",
    "trade_offs": "Trade-offs",
    "corruptions": "Corruptions",
    "breakdowns": "Breakdowns",
    "defence": "Defence",
    "studies": "Studies",
}


def render_page(explorers: Sequence[Explorer], excerpts: Sequence[Excerpt], figures: Sequence[str]) -> str:
    """`figures` are the names of those that lie beside it."""
    corpora, sections = [explorer.corpus for explorer in explorers], []
    record = corpora[0].results.record
    for name, title in SECTIONS.items():
        for number, explorer in enumerate(explorers, 1):
            anchor = f"{name}-{number}"
            body = _render(name, corpus=explorer.corpus, explorer=explorer, excerpts=excerpts, anchor=anchor)
            if body.strip():
                sections.append({"title": title, "corpus": explorer.corpus.name, "anchor": anchor, "body": body})
    run = run_mark(explorers, excerpts)
    return _render("report", corpora=corpora, record=record, sections=sections, figures=figures, run=run)


def run_mark(explorers: Sequence[Explorer], excerpts: Sequence[Excerpt]) -> str:
    """Differs between any two pages that would name or play different clips."""
    shown = [(explorer.detectors, explorer.names()) for explorer in explorers], [excerpt.of for excerpt in excerpts]
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def render_overview(corpora: list[CorpusResults]) -> str:
    """The findings and the ranking, for a notebook."""
    return _render("overview", corpora=corpora)


def _render(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(f"{template}.html.jinja").render(values))


@cache
def _environment() -> Environment:
    loader = PackageLoader("spoofgauge.report")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"figure": _figure, "percent": _percent, "with_code": _with_code, "yaml": _yaml}
    environment.filters |= {"thousands": "{:,}".format, "address": _address, "kilohertz": findings.kilohertz}
    environment.filters["operating_point"] = conclusions.operating_point
    for module in (breakdowns, charts, conclusions, det_curves, findings, names, paper_tables, search):
        environment.globals[module.__name__.rpartition(".")[2]] = module
    return environment


def _figure(figure: Estimate, scale: float = 100, digits: int = 1) -> Markup:
    """A table cell's value with its interval; in per cent unless told otherwise."""
    if not figure.is_defined:
        return Markup("<small>undefined</small>")
    value, low, high = (f"{scale * number:z.{digits}f}" for number in (figure.value, figure.low, figure.high))
    return Markup(f"{value} <small>[{low}, {high}]</small>" if figure.has_interval else value)


def _percent(rate: float | None, digits: int = 1) -> str:
    return f"{100 * rate:.{digits}f}" if rate is not None and rate >= 0 else "n/a"


def _address(excerpt: Excerpt, is_embedded: bool) -> str:
    return f"data:audio/flac;base64,{base64.b64encode(excerpt.flac).decode()}" if is_embedded else excerpt.file


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))


def _yaml(params: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 1000  # the page wraps long lines itself
    yaml.dump(params, text)
    return text.getvalue()
