import csv
import io
import json
import random
from contextlib import nullcontext, suppress

import pytest

from spoofgauge import SpoofgaugeError
from spoofgauge.corpora.columns import open_table
from spoofgauge.corpora.key_files import read_keys
from spoofgauge.corpora.score_files import read_scores

PIECES = ['"', '"', "'", ",", ";", "|", "\t", " ", " ", "so", "real", "file", "label", "12", "é", "\\", "#", "x.wav"]
TITLES = ["Our corpus", "Scores of the second run", "Exported on 4 March, 2024", "# made by hand", "sep=;"]


def rows_of(tmp_path, text):
    (tmp_path / "table.txt").write_bytes(text.encode())
    return open_table(tmp_path / "table.txt").cells.drop("line").rows()


def random_table(rng, breaks):
    headings = ["path", "label", *rng.sample(["transcript", "seconds", "note"], rng.randint(0, 3))]
    rng.shuffle(headings)

    def cell(heading, number):
        known = {"path": f"d/c{number}.wav", "label": rng.choice(["real", "Spoof"]), "seconds": f"{rng.random():.2f}"}
        return known.get(heading) or "".join(rng.choices(PIECES + ["\n"] * breaks, k=rng.randint(0, 6))).strip()

    return headings, [tuple(cell(h, n) for h in headings) for n in range(rng.choice([1, 2, 3, 8, 150]))]


def dressed(rng, lines):
    """With a title, blank lines, a byte order mark and either line ending, each at random."""
    lines = [part for line in lines for part in [line, ""][: 1 + (rng.random() < 0.1)]]
    title = [rng.choice(TITLES), ""] * rng.randint(0, 1)
    return rng.choice(["", "\ufeff"]) + rng.choice(["\n", "\r\n"]).join(title + lines) + rng.choice(["", "\n"])


@pytest.mark.parametrize("seed", range(2))
def test_what_a_csv_writer_wrote_is_read_cell_for_cell(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(100):
        breaks = rng.random() < 0.3
        (headings, rows), lines = random_table(rng, breaks), []
        dialect = {"delimiter": rng.choice(",;|\t"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
        for row in [headings, *rows]:
            csv.writer(buffer := io.StringIO(), **dialect).writerow(row)
            lines.append(buffer.getvalue().removesuffix("\r\n"))
        text = dressed(rng, lines)
        # A line within a cell can look like a row. That may stop the reading, but never mislead it.
        with suppress(SpoofgaugeError) if breaks else nullcontext():
            found = rows_of(tmp_path, text)
            read_keys(tmp_path / "table.txt")
            assert found == rows, text


@pytest.mark.parametrize("seed", range(2))
def test_every_row_of_a_carelessly_joined_table_is_read_or_the_file_is_refused(tmp_path, seed):
    rng, read = random.Random(seed), 0
    for _ in range(100):
        (headings, rows), separator = random_table(rng, breaks=False), rng.choice(",;|\t")
        if rng.random() < 0.7:
            rows = [[cell.replace(separator, "") for cell in row] for row in rows]
        text = dressed(rng, [separator.join(row) for row in [headings, *rows]])
        (tmp_path / "keys.txt").write_bytes(text.encode())
        try:
            found = read_keys(tmp_path / "keys.txt").select("id", "label").rows()
        except SpoofgaugeError:
            continue
        path, label, words = headings.index("path"), headings.index("label"), {"real": "genuine", "Spoof": "fake"}
        assert found == [(row[path], words[row[label]]) for row in rows], text
        read += 1
    assert read > 60


@pytest.mark.parametrize("seed", range(2))
def test_keys_and_scores_with_or_without_a_header_lose_no_row(tmp_path, seed):
    rng = random.Random(seed)
    for _ in range(100):
        form = rng.choice(["u{}", "{}", "calls/{}.flac"])
        ids, separator = [form.format(n) for n in range(rng.choice([2, 3, 120]))], rng.choice([*",;|\t ", "  ", ", "])
        labels, scores = rng.choices(["genuine", "fake"], k=len(ids)), [round(rng.gauss(0, 3), 3) for _ in ids]
        mark = "." if "," in separator else rng.choice(".,")
        texts = {}
        for name, values in (("label", labels), ("score", [str(score).replace(".", mark) for score in scores])):
            rows = [("id", name)] * rng.randint(0, 1) + list(zip(ids, values, strict=True))
            texts[name] = dressed(rng, [separator.join(row) for row in rows])
            (tmp_path / name).write_bytes(texts[name].encode())
        assert read_keys(tmp_path / "label")["id"].to_list() == ids, texts["label"]
        assert read_scores(tmp_path / "score", ids).tolist() == scores, texts["score"]


def test_a_quotation_mark_in_a_transcript_swallows_no_row(tmp_path):
    text = 'path|label|text\na.wav|real|"One\nb.wav|fake|Two\nc.wav|fake|three."\n'
    assert [row[2] for row in rows_of(tmp_path, text)] == ['"One', "Two", 'three."']


def test_a_quoted_cell_may_hold_line_breaks(tmp_path):
    text = 'path,label,text\na.wav,real,"One,\n\ntwo, and, three"\nb.wav,fake,Four\n'
    assert [row[2] for row in rows_of(tmp_path, text)] == ["One,\n\ntwo, and, three", "Four"]


@pytest.mark.parametrize("first", ["a maybe", "a.wav maybe", "a real extra"])
def test_a_faulty_first_row_is_not_taken_for_a_title(tmp_path, first):
    (tmp_path / "keys.txt").write_text(f"{first}\nb real\nc fake\nd fake\n")
    with pytest.raises(SpoofgaugeError, match="line 1"):
        read_keys(tmp_path / "keys.txt")


def test_a_first_trial_without_its_label_is_not_taken_for_a_title(tmp_path):
    (tmp_path / "keys.txt").write_text("LA_E_1\nLA_E_20 real\nLA_E_3 fake\nLA_E_4 fake\n")
    with pytest.raises(SpoofgaugeError, match="line 1"):
        read_keys(tmp_path / "keys.txt")


def test_json_lines(tmp_path):
    text = json.dumps({"id": "a", "n": 1.5}) + "\n\n" + json.dumps({"id": "b", "ok": True, "n": None})
    assert rows_of(tmp_path, text) == [("a", "1.5", ""), ("b", "", "true")]
    with pytest.raises(SpoofgaugeError, match="line 4 is no JSON object"):
        rows_of(tmp_path, text + "\n[1]")
