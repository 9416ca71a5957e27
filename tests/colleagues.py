"""Other windows that write to the study at the worst moments."""

import threading
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from psiarena.records import Speaker, Utterance
from psiarena.store import runs, sessions
from psiarena.store.study import Study, open_study
from psiarena.workflows.rating import review

MOST_COLLEAGUES = 40


def _rate_a_new_session(name):
    with open_study(Path("study.db"), durable=False) as study, study.transaction():
        session = sessions.add(study, runs.find(study, "demo-en"), name, confidential=False)
        sessions.set_transcript(study, session, [Utterance(Speaker.COUNSELOR, "Hello.")], {})
        for rated in (session.name, "demo-en/0"):
            review.rate(study, rated, "client_01", "1", name, blind=True)


@contextmanager
def rating_after_each_read():
    """Each time someone new adds a session to the demo, and rates it and an old one. Yields the list of their names."""
    read = Study.rows
    names = []
    rating = threading.Lock()

    def read_and_let_a_colleague_rate(study, *query):
        rows = read(study, *query)
        is_writing = study.connection.in_transaction and not study._in_snapshot
        if study.uses_log and not is_writing and len(names) < MOST_COLLEAGUES and rating.acquire(blocking=False):
            names.append(f"colleague {len(names)}")
            _rate_a_new_session(names[-1])
            rating.release()
        return rows

    with patch.object(Study, "rows", read_and_let_a_colleague_rate):
        yield names
