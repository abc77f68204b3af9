"""One HTML file that opens offline. Its figures are embedded, it has no script, and it names no clip."""

import base64
import io
import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from PIL import Image
from ruamel.yaml import YAML

from spoofgauge.metrics.intervals import Estimate
from spoofgauge.report import findings, names
from spoofgauge.report.breakdowns import breakdowns_of
from spoofgauge.report.corpus_results import CorpusResults
from spoofgauge.report.paper_tables import paper_tables
from spoofgauge.study.rows import MetricRow


def render_page(corpora: list[CorpusResults], folder: Path) -> str:
    """`folder` already holds the figures and the audio."""
    record = corpora[0].results.record

    def embedded(name: str, kind: str) -> str:
        return f"data:{kind};base64,{base64.b64encode((folder / name).read_bytes()).decode()}"

    def embedded_image(figure: str) -> tuple[str, int]:
        """Its address, and its width at 100 CSS pixels to the inch."""
        png, _ = names.figure_files(figure)
        with Image.open(folder / png) as image:
            return embedded(png, "image/png"), round(100 * image.width / image.info["dpi"][0])

    def audio_address(corpus: str, condition: str) -> str:
        name = names.example(corpus, condition)
        return embedded(name, "audio/flac") if record.report.audio is True else name

    return _render(
        "report.html.jinja",
        corpora=corpora,
        record=record,
        params=_as_yaml(record.params),
        paper_tables=paper_tables(corpora),
        breakdowns_of=breakdowns_of,
        examples_of=_examples_of,
        audio_address=audio_address,
        embedded_image=embedded_image,
    )


def render_overview(corpora: list[CorpusResults]) -> str:
    """The ranking and the cautions, for a notebook."""
    return _render("overview.html.jinja", corpora=corpora)


def _render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("spoofgauge.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"figure": _figure, "with_code": _with_code, "kilohertz": findings.kilohertz}
    environment.globals |= {"findings": findings, "names": names}
    return environment.get_template(template).render(values)


def _examples_of(corpus: CorpusResults, corruption: str) -> list[MetricRow]:
    """Clean, the harshest level that is still acceptable, and the harshest of all."""
    if not (examples := corpus.results.examples.get(corpus.name)):
        return []
    heard = corpus.heard_at(min(corpus.sample_rates, key=lambda rate: abs(rate - examples.sample_rate)))
    levels = [heard[each.name] for each in sorted(corpus.levels[corruption], key=lambda each: each.severity)]
    chosen = [heard[corpus.clean.condition], *[row for row in levels if row.acceptable][-1:], levels[-1]]
    return list({row.condition: row for row in chosen if row.condition in examples.audio}.values())


def _figure(figure: Estimate, scale: float = 100, digits: int = 1) -> Markup:
    """A table cell's value with its interval; in per cent unless told otherwise."""
    if not figure.is_defined:
        return Markup('<span class="quiet">undefined</span>')
    value, low, high = (f"{scale * number:z.{digits}f}" for number in (figure.value, figure.low, figure.high))
    return Markup(f"{value} <small>[{low}, {high}]</small>" if figure.has_interval else value)


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))


def _as_yaml(params: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(params, text)
    return text.getvalue()
