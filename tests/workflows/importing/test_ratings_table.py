"""`import-ratings`, through the command line."""

import pytest

from psiarena.formats.rubrics.reader import builtin_rubrics, load_rubric
from psiarena.workflows.importing.ratings import rows as rating_rows
from tests.commands import exported_ratings, run, run_json, write
from tests.workflows.importing.samples import HEADER, TALK, dump, listed


def load(rows, flags="", name="ratings.csv", exits=0):
    return run(f"import-ratings {flags}", write(name, HEADER + rows), exits=exits)


def cells(*columns):
    return [tuple(row[column] for column in columns) for row in exported_ratings()]


def test_a_zero_survives_and_a_blank_is_no_score():
    result = load("1,client_01,A,human,0\n1,client_01,B,human,4\n1,client_01,C,human,\n2,client_01,C,human,\n")
    assert "blank or missing: 2" in result.stdout
    assert cells("session", "rater", "score") == [("ratings/1", "A", "0"), ("ratings/1", "B", "4")]


def test_two_scores_in_one_slot_name_both_rows_and_store_nothing(monkeypatch):
    monkeypatch.setattr(rating_rows, "_BATCH_ROWS", 1)
    load("9,client_01,A,human,1\n")
    before = dump()
    error = load(
        "0,client_01,A,human,1\n1,client_01,Li,human,1\n2,client_01,A,human,1\n1,client_01,li,human,3\n", exits=1
    )
    assert all(part in error.stderr for part in ("row 5", "row 3", "Nothing was imported"))
    assert dump() == before


@pytest.mark.parametrize(
    "row", ["2,client_01,A,human,9", "2,nonsense,A,human,1", "2,client_01,A,judge,1", "2,client_01,A,human,2.5"]
)
def test_one_bad_row_refuses_the_file(row):
    load("9,client_01,B,human,1\n")
    before = dump()
    assert "row 3" in load(f"1,client_01,A,human,1\n{row}\n", exits=1).stderr
    assert dump() == before


def test_importing_again_adds_nothing_and_undoes_no_later_change():
    rows = "1,client_01,Li,human,1\n1,client_01,J,judge,2\n"
    load(rows)
    run("rate 1 client_01 4 --rater Li --blind")
    before = dump()
    load(rows)
    assert dump() == before
    assert "(1 replace" in load("1,client_01,Li,human,2\n").stdout


def test_a_rater_who_saw_the_judge_cannot_import_blind_ratings():
    load("1,client_01,J,judge,2\n")
    run("rate 1 client_01 2 --rater Li")
    for _time in range(2):
        load("1,client_02,Li,human,3\n")
        assert cells("condition") == [("",), ("assisted",), ("assisted",)]


def test_a_bare_id_joins_its_session_or_is_refused_where_two_have_it():
    write("a/1.txt", TALK)
    write("b/1.txt", TALK)
    run("import a")
    load("1,client_01,A,human,1\n")
    run("import b --run b")

    assert "a/1, b/1" in load("1,client_02,A,human,1\n", exits=1).stderr
    load("1,client_02,A,human,1\na/1,client_03,A,human,1\n", "--run b")
    assert cells("session", "dimension") == [("a/1", "client_01"), ("a/1", "client_03"), ("b/1", "client_02")]
    assert list(listed("turns")) == ["a/1", "b/1"]


def test_accents_as_macos_stores_them_make_no_second_session_or_rater():
    write("r/Mu\u0308ller.txt", TALK)
    run("import r")
    load("Müller,client_01,José,human,1\nMu\u0308ller,client_02,Jose\u0301,human,1\n")
    assert cells("session", "rater") == [("r/Müller", "José")] * 2


def test_later_files_with_fewer_or_more_dimensions_pool_on_one_scale():
    files = {
        "A": "r/1,warmth,A,human,1\nr/1,pace,A,human,2\n",
        "B": "r/1,Warmth,B,human,1\n",
        "C": "r/1,warmth,C,human,1\nr/1,pace,C,human,2\nr/1,focus,C,human,3\n",
    }
    said = [load(rows, "--scale 1-5", f"{name}.csv").stdout for name, rows in files.items()]
    before = dump()
    for name in files:
        run(f"import-ratings {name}.csv --scale 1-5")
        run(f"import-ratings {name}.csv")

    assert "rubric: focus" in said[2]
    assert dump() == before
    assert len(set(cells("rubric"))) == 1
    assert set(cells("dimension")) == {("warmth",), ("pace",), ("focus",)}


def test_a_rubric_that_a_round_relies_on_is_never_widened():
    write("r/1.txt", TALK)
    run("import r")
    load("r/1,warmth,A,human,1\n", "--scale 1-5", "first.csv")
    run("sample --run r --size 1 --raters B")
    assert "do not pool" in load("r/1,warmth,C,human,1\nr/1,pace,C,human,1\n", "--scale 1-5").stdout
    before = dump()
    run("import-ratings first.csv --scale 1-5")
    assert dump() == before

    first = exported_ratings()
    run("import-ratings exported.csv --study copy.db")
    assert exported_ratings("copy.db") == first


@pytest.mark.parametrize("name", [name for name in builtin_rubrics() if load_rubric(name).averaged])
def test_a_wide_table_finds_its_built_in_rubric(name):
    load("0,client_01,A,human,1\n")
    dimensions = load_rubric(name).dimensions
    header, row = (",".join(str(getattr(item, key)) for item in dimensions) for key in ("id", "high"))
    run("import-ratings --rater Li", write("wide.csv", f"session,{header}\n1,{row}\n"))

    stored = exported_ratings(rater="Li")
    assert [(r["dimension"], r["score"]) for r in stored] == [(item.id, str(item.high)) for item in dimensions]
    assert stored[0]["rubric"].startswith(f"{name}@")


def test_a_preview_counts_by_rater_and_stores_nothing():
    load("1,client_01,A,human,1\n")
    before = dump()
    write("more.csv", HEADER + "1,client_01,A,human,1\n1,client_01,J,judge,2\n")
    preview = run_json("import-ratings more.csv --preview")
    assert (preview["added"], preview["already_there"]) == (1, 1)
    assert [(item["rater"], item["n"]) for item in preview["read"]] == [("A", 1), ("J", 1)]
    assert dump() == before
