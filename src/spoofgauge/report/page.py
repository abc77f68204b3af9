"""One HTML file that opens offline: figures and audio are embedded, and it has no script."""

import base64
import io
import re
import warnings
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape
from matplotlib.figure import Figure
from ruamel.yaml import YAML

from spoofgauge.audio.pcm import encode_pcm16, to_pcm16
from spoofgauge.audio.samples import SAMPLE_RATE
from spoofgauge.corruptions.recipe import CLEAN, Recipe
from spoofgauge.report import figures, findings, studies, style
from spoofgauge.report.run import CorpusResults, Row, Run, Study
from spoofgauge.report.tables import write_tables
from spoofgauge.storage.files import safe_name
from spoofgauge.study.analysis import OVERALL
from spoofgauge.versions import versions

EXAMPLE_S = 5
HEAT_MAPS = {"eer": "EER (%)", "fixed_error": "Error at the fixed threshold (%)"}


def write_report(run: Run, resamples: int, break_margin: float, folder: Path) -> None:
    write_tables(run, folder)
    (folder / "figures").mkdir()
    with style.styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the page's tables show any script
        corpora = [_corpus_section(corpus, run, folder / "figures") for corpus in run.corpora]
        study_sections = [_study_section(study, run, folder / "figures") for study in run.studies]
    environment = Environment(
        loader=PackageLoader("spoofgauge.report"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters |= {"figure": _figure, "with_code": _with_code}
    page = environment.get_template("report.html.jinja").render(
        run=run,
        corpora=corpora,
        studies=study_sections,
        resamples=resamples,
        break_margin=break_margin,
        params=_as_yaml(run.params),
        versions=versions(),
        traits=findings.TRAITS,
    )
    (folder / "report.html").write_text(page, encoding="utf-8")
    notes = [
        f"Note on {section['results'].name}: {caution}\n" for section in corpora for caution in section["cautions"]
    ]
    (folder / "notes.txt").write_text("".join(notes), encoding="utf-8")


def _corpus_section(corpus: CorpusResults, run: Run, folder: Path) -> Row:
    folder /= safe_name(corpus.name)
    ranked = corpus.ranked()
    order = [row["detector"] for row in ranked]
    return {
        "results": corpus,
        "clean": corpus.conditions(corruption=CLEAN)[0],
        "ranked": ranked,
        "order": order,
        "worst": {name: list(findings.worst_conditions(corpus, name)) for name in order},
        "cautions": list(findings.cautions(corpus)),
        "heat_maps": {
            title: _embedded(figures.heat_map(corpus, metric, title), folder / f"heat_map_{metric}")
            for metric, title in (HEAT_MAPS if corpus.recipes else {}).items()
        },
        "corruptions": [
            {
                "recipe": recipe,
                "figure": _embedded(figures.curves(corpus, recipe, run.detectors), folder / safe_name(recipe.name)),
                "clips": _clips(corpus, recipe),
            }
            for recipe in corpus.recipes
        ],
        "comparisons": corpus.rows("comparisons", condition=OVERALL if corpus.recipes else CLEAN),
        "breakdowns": {by: _breakdown(corpus, by) for by in ("generator", "speaker")},
    }


def _breakdown(corpus: CorpusResults, by: str) -> dict[str, dict[str, Row]]:
    """For each generator or speaker, each detector's clean figures and its worst acceptable condition."""
    rate = "false_accept_rate" if by == "generator" else "fixed_accuracy"
    acceptable = {row["condition"] for row in corpus.conditions(acceptable=True)} - {CLEAN}
    cells: dict[str, dict[str, Row]] = {}
    for row in corpus.rows("breakdowns", by=by):
        cell = cells.setdefault(row["name"], {}).setdefault(row["detector"], {"worst": None})
        if row["condition"] == CLEAN:
            cell["clean"] = row
        elif row["condition"] in acceptable:
            worse = max if by == "generator" else min
            cell["worst"] = worse(cell["worst"] or row, row, key=lambda candidate: candidate[rate])
    return cells


def _study_section(study: Study, run: Run, folder: Path) -> Row:
    corpus = next(corpus for corpus in run.corpora if corpus.name == study.corpus)
    rows = studies.study_rows(corpus, study)
    figure = _embedded(studies.study_figure(study, rows, run.detectors), folder / f"study_{study.kind}")
    differences = [] if study.kind == "speakers" else corpus.rows("comparisons", condition=OVERALL)
    differences = [row for row in differences if {row["detector"], row["other"]} <= rows.keys()]
    return {
        "title": studies.TITLES[study.kind],
        "study": study,
        "rows": rows,
        "figure": figure,
        "comparisons": differences,
    }


def _clips(corpus: CorpusResults, recipe: Recipe) -> list[Row]:
    """Clean, the harshest level that is still acceptable, and the harshest of all."""
    if not corpus.examples:
        return []
    by_name = {row["condition"]: row for row in corpus.conditions()}
    levels = [by_name[recipe.condition(level)] for level in recipe.mildest_first()]
    chosen = [by_name[CLEAN], *[row for row in levels if row["acceptable"]][-1:], levels[-1]]
    clips = {}
    for row in chosen:
        pcm, _ = to_pcm16(corpus.examples[row["condition"]][: EXAMPLE_S * SAMPLE_RATE])
        clips[row["condition"]] = row | {
            "words": findings.in_words(corpus, row),
            "uri": _uri("audio/flac", encode_pcm16(pcm)),
        }
    return list(clips.values())


def _embedded(figure: Figure, stem: Path) -> Row:
    return {"uri": _uri("image/png", style.save(figure, stem)), "width": round(100 * figure.get_figwidth())}


def _uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _figure(row: Row, name: str, scale: float = 100, digits: int = 1) -> Markup:
    """A table cell's value with its interval; in per cent unless told otherwise."""
    value, low, high = (row[f"{name}{end}"] for end in ("", "_low", "_high"))
    if value is None:
        return Markup('<span class="quiet">undefined</span>')
    interval = "" if low is None else f" <small>[{scale * low:.{digits}f}, {scale * high:.{digits}f}]</small>"
    return Markup(f"{scale * value:.{digits}f}{interval}")


def _with_code(text: str) -> Markup:
    return Markup(re.sub("`(.+?)`", r"<code>\1</code>", str(escape(text))))


def _as_yaml(params: dict[str, Any]) -> str:
    yaml, text = YAML(typ="safe"), io.StringIO()
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.dump(params, text)
    return text.getvalue()
