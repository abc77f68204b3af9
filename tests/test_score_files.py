import json
import math

import pytest

from spoofgauge.study.trials import TrialSettings, evaluate_trials
from tests.support.project import cli

KEYS = "S1 a - - bonafide\nS1 b - - bonafide\nS2 c - A01 spoof\nS2 d - A02 spoof\n"
SCORES = "a 2.5\nb -0.5\nc 0.25\nd -3\n"


@pytest.fixture
def metrics(tmp_path, capsys):
    def call(scores=SCORES, keys=KEYS, *options):
        (tmp_path / "scores.txt").write_bytes(scores.encode())
        (tmp_path / "keys.txt").write_bytes(keys.encode())
        cli("metrics", tmp_path / "scores.txt", tmp_path / "keys.txt", "--json", *options)
        found = json.loads(capsys.readouterr().out)
        return {name: found[name] for name in ("eer", "accuracy", "auroc", "min_dcf", "act_dcf", "cllr")}

    return call


def test_the_published_eer_of_rawgat_st(reference_data, capsys):
    keys = reference_data / "asvspoof2019_la" / "ASVspoof2019.LA.cm.eval.trl.txt"
    cli("metrics", reference_data / "scores" / "rawgat_st_mul_la19_eval.txt", keys, "--json")
    found = json.loads(capsys.readouterr().out)
    assert found["eer_low"] < found["eer"] == pytest.approx(0.010601, abs=1e-6)
    assert len([row for row in found["breakdowns"] if row["by"] == "generator"]) == 13


@pytest.mark.parametrize(
    "scores",
    [
        "d -3\nb -0.5\na 2.5\nc 0.25",
        "filename\tcm-score\na\t2.5\nb\t-0.5\nc\t0.25\nd\t-3\n",
        "a - bonafide 2.5\nb - bonafide -0.5\nc A01 spoof 0.25\nd A02 spoof -3\n",
        "/my data/a.flac 2.5\n/my data/b.flac -0.5\n/my data/c.flac 0.25\n/my data/d.flac -3\n",
        "\ufeffMy results\r\n\r\nID;Score;Note\r\na;2,5;x\r\n;;\r\nb;-0,5\r\nc;0,25\r\nd;-3\r\n",
        "a, 2.5\nb, -0.5\n\nc, 2.5e-1\nd, -3\n",
        "2.5 a\n-0.5 b\n0.25 c\n-3 d\n",
        "clip,output\na,2.5\nb,-0.5\nc,0.25\nd,-3\n",
    ],
)
def test_score_files_as_people_save_them(metrics, scores):
    assert metrics(scores) == metrics()


@pytest.mark.parametrize(
    "keys",
    [
        "filename\tcm-label\na\tbonafide\nb\tbonafide\nc\tspoof\nd\tspoof\n",
        "file_name,label\nx/a.wav,Real\nx/b.wav,bona-fide\ny/c.wav,FAKE\ny/d.wav,spoof\n",
        "Evaluation keys\n\n" + KEYS.replace(" ", "\t"),
        "real,a\nreal,b\nfake,c\nfake,d\n",
        "S1 a real\nS1 b real\nS2 c fake\nS2 d fake\n",
        "a genuine\nb genuine\nc fake\nd fake\n",
        "".join(
            f"S {i} opus tx A {label} notrim {subset}\n"
            for i, label, subset in [
                ("a", "bonafide", "eval"),
                ("b", "bonafide", "eval"),
                ("c", "spoof", "eval"),
                ("d", "spoof", "eval"),
                ("e", "spoof", "progress"),
            ]
        ),
    ],
)
def test_key_files_of_the_field(metrics, keys):
    assert metrics(keys=keys) == metrics()


@pytest.mark.parametrize(
    ("scores", "keys", "message"),
    [
        ("a 1\nb 1\nc 0\n", KEYS, "no score for d"),
        (SCORES + "b 1\n", KEYS, "line 5: b is scored on an earlier line"),
        (SCORES.replace("0.25", "nan"), KEYS, "line 3: the score of c is 'nan'"),
        ("a 1 2\nb 1 2\nc 0 2\nd 0 2\n", KEYS, "more than one column could be the score"),
        (SCORES, KEYS.replace("A02 spoof", "A02 maybe"), "line 4: the label 'maybe'"),
        (SCORES, "a 1\nb 1\nc 0\nd 0\n", "say which is genuine"),
    ],
)
def test_faults_are_refused_by_name(metrics, scores, keys, message):
    with pytest.raises(SystemExit, match=message):
        metrics(scores, keys)


@pytest.mark.parametrize("header", ["", "file label score\n"])
@pytest.mark.parametrize("full", [1, 100])
def test_the_confidence_in_a_verdict_does_not_pass_for_a_score(metrics, header, full):
    def lines(*numbers):
        trials = ("a real", "b real", "c fake", "d fake")
        return header + "".join(f"{trial} {number * full}\n" for trial, number in zip(trials, numbers, strict=True))

    confidences = lines(0.9, 0.6, 0.7, 0.99)
    with pytest.raises(SystemExit, match="confidence in the verdict"):
        metrics(confidences)
    with pytest.raises(SystemExit, match="confidence in the verdict"):
        metrics(confidences.replace("real", "fake"))
    assert metrics(confidences, KEYS, "--score-column", "2")["auroc"] == 0.25
    assert metrics(lines(0.9, 0.8, 0.7, 0.6))["auroc"] == 1
    assert metrics(lines(0.9, 0.6, 0.7, 0.01))["auroc"] == 0.75


def test_declared_polarity_and_labels_give_the_same_metrics(metrics):
    assert metrics("a -2.5\nb 0.5\nc -0.25\nd 3\n", KEYS, "--higher-means", "fake") == metrics()
    assert metrics(SCORES, "a 0\nb 0\nc 1\nd 1\n", "--genuine-label", "0") == metrics()


def test_a_path_in_another_folder_is_another_trial(metrics):
    keys = "path,label\nreal/a.wav,real\nreal/b.wav,real\nfake/c.wav,fake\nfake/d.wav,fake\n"
    scores = "/x/real/a.flac 2.5\n/x/real/b.flac -0.5\n/x/fake/c.flac 0.25\n/x/fake/d.flac -3\n"
    assert metrics(scores, keys) == metrics()
    with pytest.raises(SystemExit, match=r"no score for fake/d\.wav"):
        metrics(scores.replace("fake/d", "real/d"), keys)


SEVERAL = "file,p_real,verdict,seconds\na,2.5,real,1\nb,-0.5,fake,2\nc,0.25,real,3\nd,-3,fake,4\n"
PAIRS = "a 1 3.5\nb 1 0.5\nc 0 0.25\nd 2 -1\n"


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (SEVERAL, "--score-column p_real"),
        (SEVERAL, "--score-column 1"),
        ("a 2.5 real\nb -0.5 real\nc 0.25 fake\nd -3 fake\n", ""),
        (",name,out\n0,a,2.5\n1,b,-0.5\n2,c,0.25\n3,d,-3\n", "--score-column out"),
        ("Loading the model\nfound 4 files to score\nok then\nUsing the CPU today\nnow scoring them\n" + SCORES, ""),
        (PAIRS, "--genuine-column 1"),
        ("a 3.5 1\nb 0.5 1\nc 0.25 0\nd -1 2\n", "--genuine-column 0"),
        ("id spoof bonafide\n" + PAIRS, "--genuine-column bonafide"),
        ("id,logit_0,logit_1\n" + PAIRS.replace(" ", ","), "--genuine-column logit_1"),
        ('ID,Score,Label\na,"[1, 3.5]",1\nb,"[1, 0.5]",1\nc,"[0,0.25]",0\nd,"[ 2. -1.]",0\n', "--genuine-column 1"),
    ],
)
def test_files_with_more_than_a_score(metrics, scores, options):
    assert metrics(scores, KEYS, *options.split()) == metrics()


@pytest.mark.parametrize(
    ("scores", "options", "message"),
    [
        (SEVERAL, "", r"1: p_real \('2.5'\), 2: verdict.*3: seconds.*--score-column"),
        (SEVERAL, "--genuine-column p_real", "no pair of scores"),
        (SEVERAL, "--genuine-column 1", "not two finite numbers"),
        (SEVERAL.replace("p_real", "mine"), "--score-column 0", "names in column 0"),
        ("file,verdict,confidence\na,real,1\nb,fake,1\nc,real,1\nd,fake,1\n", "", "no column is plainly a score"),
        (PAIRS, "--genuine-column 2", "0 for the first of two"),
        ('a,"[1, 2]"\nb,"[1, 2]"\nc,"[1, 2]"\nd,"[1, 2]"\n', "", "two numbers in each score"),
        (SEVERAL, "--score-column verdict --higher-means fake", "holds verdicts"),
    ],
)
def test_nothing_is_guessed_between_numbers(metrics, scores, options, message):
    with pytest.raises(SystemExit, match=message):
        metrics(scores, KEYS, *options.split())


def test_only_the_test_part_of_the_keys_counts(metrics):
    keys = "id,kind,subset\na,x,test\nb,x,test\nc,y,test\nd,z,test\ne,x,train\n"
    assert metrics(SCORES + "e -9\n", keys, "--label-column", "kind", "--genuine-label", "x") == metrics()


def evaluated(tmp_path, scores, keys):
    (tmp_path / "scores").write_text(scores)
    (tmp_path / "keys").write_text(keys)
    return evaluate_trials(TrialSettings(tmp_path / "scores", tmp_path / "keys"))


def test_verdicts_give_the_two_error_rates_and_nothing_else(tmp_path):
    found = evaluated(tmp_path, "a real\nb fake\nc fake\nd Spoof\n", KEYS)
    assert (found.figures["miss_rate"], found.figures["false_accept_rate"]) == (0.5, 0)
    assert all(math.isnan(row[name]) for row in (found.figures, *found.breakdowns) for name in ("eer", "accuracy"))


def test_a_codec_has_its_own_genuine_trials_and_a_kind_of_fake_faces_all(tmp_path):
    rows = zip("abcdefgh", ["real"] * 4 + ["fake"] * 4, "xyxyxyxy", "----ttvv", strict=True)
    keys = "id label codec family\n" + "".join(" ".join(row) + "\n" for row in rows)
    found = evaluated(tmp_path, "a 9\nb 1\nc 8\nd 2\ne 5\nf 3\ng 6\nh 0\n", keys).breakdowns
    assert [(row["by"], row["name"], row["n_genuine"], row["n_fake"], row["eer"]) for row in found] == [
        ("codec", "x", 2, 2, 0),
        ("codec", "y", 2, 2, 0.5),
        ("family", "t", 4, 2, 0.5),
        ("family", "v", 4, 2, 0.5),
    ]
