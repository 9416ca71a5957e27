"""Another window adds or erases something between two steps of our work."""

import pytest

from psiarena import load_ratings
from psiarena.errors import NotFound
from psiarena.records import Kind, Reply
from psiarena.store import erasure, raters, ratings
from psiarena.store.jobs import calls
from psiarena.store.study import open_snapshot, open_study
from psiarena.workflows.correction.corrected_scores import source_scores
from psiarena.workflows.shared import lookup
from tests.colleagues import rating_after_each_read
from tests.commands import run, run_json


@pytest.mark.parametrize("erased", ["--rater Li", "--run demo-en"])
def test_scores_are_not_shown_once_the_viewer_or_the_session_is_gone(demo, erased):
    with open_study(demo) as study:
        rater = raters.ensure(study, "Li", Kind.HUMAN)
        shown = study.column("SELECT id FROM sessions")
        run(f"erase {erased} --yes")
        with pytest.raises(NotFound, match="erased in another window"):
            ratings.expose(study, rater.id, shown, "export")


def test_a_reply_about_an_erased_session_is_not_kept(demo):
    with open_study(demo) as study:
        session = study.value("SELECT max(id) FROM sessions")
        run("erase --run demo-en --yes")
        run("erase --run demo-zh --yes")
        with pytest.raises(NotFound, match="erased in another window"):
            calls.save(study, session, "job", "step", "judge", Reply("what the client said", "model"))
        assert study.value("SELECT count(*) FROM calls") == 0


@pytest.mark.parametrize(
    "command", ["agreement", "aggregate --run demo-en", "compare", "estimate --run demo-en", "sessions"]
)
def test_figures_are_those_of_one_moment(demo, command):
    undisturbed = run(command).stdout
    with rating_after_each_read() as colleagues:
        assert run(command).stdout == undisturbed
    assert len(colleagues) > 1


def test_a_correction_is_not_kept_if_a_session_is_erased_while_it_is_fitted(demo, monkeypatch):
    def erase_a_rated_session_first(*arguments):
        with open_study(demo) as other:
            erasure.delete_sessions(other, {lookup.find_session(other, "demo-en/0").id})
        return source_scores(*arguments)

    monkeypatch.setattr("psiarena.workflows.correction.calibrate.source_scores", erase_a_rated_session_first)
    assert "erased in another window" in run("calibrate", exits=1).stderr
    assert [judge["name"] for judge in run_json("judges")["judges"]] == ["demo-judge"]


def test_loaded_ratings_are_those_of_one_moment(demo):
    undisturbed = load_ratings(demo)
    with rating_after_each_read() as colleagues:
        assert load_ratings(demo) == undisturbed
    assert len(load_ratings(demo)) == len(undisturbed) + 2 * len(colleagues)


def test_a_write_in_a_snapshot_is_stored_at_once_and_moves_the_snapshot_on(demo):
    with open_snapshot(demo) as study:
        assert raters.find(study, "Wu") is None
        run("rate demo-en/0 client_01 1 --rater Wu")
        assert raters.find(study, "Wu") is None

        raters.ensure(study, "Li", Kind.HUMAN)
        assert raters.find(study, "Wu")
        with open_study(demo) as other:
            assert raters.find(other, "Li")
            raters.ensure(other, "Zhao", Kind.HUMAN)
        assert raters.find(study, "Zhao") is None


def test_a_failed_write_in_a_snapshot_stores_nothing(demo):
    with open_snapshot(demo) as study:
        with pytest.raises(NotFound), study.transaction():
            raters.ensure(study, "Li", Kind.HUMAN)
            calls.save(study, -1, "job", "step", "judge", Reply("text", "model"))
        assert raters.find(study, "Li") is None
