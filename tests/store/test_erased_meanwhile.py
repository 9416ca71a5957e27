"""Another window erases a session or a rater between the moment that it was read and a write that needs it."""

import pytest

from psiarena.errors import NotFound
from psiarena.records import Kind, Reply
from psiarena.store import raters, ratings
from psiarena.store.jobs import calls
from psiarena.store.study import open_study
from tests.commands import run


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
