"""Deleting runs, sessions and raters, with the copies of their words and names that no foreign key reaches."""

import json
import os
import re
import sqlite3
import struct
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from psiarena.records import Rating, canonical_json
from psiarena.store import ratings
from psiarena.store.privacy_events import Backup, Handout
from psiarena.store.rating.rounds import read_reference, write_reference
from psiarena.store.study import Study

ERASED = "[erased]"
# Takes the one parameter that `_id_list` makes.
_ID_LIST = "(SELECT value FROM json_each(?))"
_LOG_WAIT_MILLISECONDS = 5000
# The tables and columns whose JSON may name a rater, a session or a run.
_JSON_COLUMNS = (
    ("events", "detail"),
    ("rounds", "design"),
    ("results", "settings"),
    ("results", "figures"),
    ("runs", "settings"),
    ("jobs", "settings"),
)
# Under keys with these endings, a value is no rater or run, even where one is called the same.
_NEVER_NAMES = ("codes", "what", "host", "model", "condition", "reference", "language", "mode", "feedback", "rubric")


def _id_list(ids: Collection[int]) -> tuple[str]:
    return (json.dumps(list(ids)),)


def count_results_using(study: Study, rating_uids: set[int]) -> int:
    count = 0
    for packed in study.column("SELECT sources FROM results"):
        source_uids = struct.unpack(f"<{len(packed) // 8}q", packed)
        if not rating_uids.isdisjoint(source_uids):
            count += 1
    return count


def study_id_in(path: Path) -> str | None:
    """The id of a study in any format, or None for another file. Unlike opening the study, this migrates nothing."""
    with suppress(sqlite3.Error, OSError):
        if path.is_file():
            with closing(sqlite3.connect(path)) as connection:
                for (study_id,) in connection.execute("SELECT value FROM study WHERE key = 'id'").fetchall():
                    return str(study_id)
    return None


def delete_sessions(study: Study, session_ids: Collection[int]) -> None:
    study.write(f"DELETE FROM sessions WHERE id IN {_ID_LIST}", _id_list(session_ids))


def delete_runs(study: Study, run_ids: Collection[int]) -> None:
    study.write(f"DELETE FROM runs WHERE id IN {_ID_LIST}", _id_list(run_ids))


def _feedback_of(study: Study, rater_ids: Collection[int], given: Sequence[Rating]) -> list[int]:
    """The feedback that these raters edited, or that was made from the ratings that they have given."""
    uids = {str(rating.uid) for rating in given}
    return [
        feedback_id
        for feedback_id, editor, sources in study.rows("SELECT id, edited_by, sources FROM feedback")
        if editor in rater_ids or not uids.isdisjoint(sources.split())
    ]


def _sessions_that_read(study: Study, feedback_ids: Collection[int]) -> list[int]:
    sql = f"SELECT DISTINCT session FROM feedback_used WHERE feedback IN {_ID_LIST}"
    return study.column(sql, _id_list(feedback_ids))


def rewrites_from_feedback(study: Study, rater_ids: Collection[int], given: Sequence[Rating]) -> list[int]:
    return _sessions_that_read(study, _feedback_of(study, rater_ids, given))


def _delete_feedback(study: Study, rater_ids: Collection[int], given: Sequence[Rating]) -> None:
    """Feedback quotes reasons, and so may a draft, and every reply that a model gave to either."""
    feedback_ids = _feedback_of(study, rater_ids, given)
    rewrites = _id_list(_sessions_that_read(study, feedback_ids))
    rated_sessions = _id_list({rating.session for rating in given})
    study.write(f"DELETE FROM feedback WHERE id IN {_ID_LIST}", _id_list(feedback_ids))
    study.write(f"DELETE FROM calls WHERE job = 'generate' AND session IN {_ID_LIST}", rewrites)
    study.write(f"DELETE FROM failures WHERE job = 'generate' AND session IN {_ID_LIST}", rewrites)
    study.write(f"DELETE FROM calls WHERE job = 'feedback' AND session IN {_ID_LIST}", rated_sessions)
    study.write(f"DELETE FROM draft_sources WHERE session IN {_ID_LIST}", rated_sessions)
    study.write(f"UPDATE failures SET detail = '' WHERE session IN {_ID_LIST}", rated_sessions)


def _blank_practice_reasons(study: Study, given: Sequence[Rating]) -> None:
    """The reference scores stay, since others have practised against them."""
    reasons = {(rating.session, rating.reason) for rating in given if rating.reason}
    for session, round_id, stored in study.rows("SELECT session, round, reference FROM drawn WHERE reference != '{}'"):
        reference = read_reference(stored)
        for item, answer in reference.items():
            if (session, answer.reason) in reasons:
                reference[item] = replace(answer, reason="", evidence=())
        sql = "UPDATE drawn SET reference = ? WHERE session = ? AND round = ?"
        study.write(sql, (write_reference(reference), session, round_id))


def delete_raters(study: Study, rater_ids: Collection[int]) -> None:
    given = ratings.select(study, raters=rater_ids, history=True)
    _delete_feedback(study, rater_ids, given)
    _blank_practice_reasons(study, given)
    study.write(f"DELETE FROM raters WHERE id IN {_ID_LIST}", _id_list(rater_ids))
    ratings.derive_after_erasing(study, given)
    # A reply stays while another judge's ratings were read from it.
    replies = _id_list({rating.call for rating in given if rating.call})
    in_use = "SELECT call FROM ratings WHERE session = calls.session AND call IS NOT NULL"
    study.write(f"DELETE FROM calls WHERE id IN {_ID_LIST} AND id NOT IN ({in_use})", replies)


def _without_names(value: Any, key: str, names: Collection[str]) -> Any:
    """A copy of a JSON value, which stands under `key`."""
    if isinstance(value, list):
        return [_without_names(item, key, names) for item in value]
    if isinstance(value, dict):
        # A round's sampling frame has the names of runs as its keys.
        return {
            inner_key: _without_names(item, inner_key, names)
            for inner_key, item in value.items()
            if not (key == "frame" and inner_key in names)
        }
    if isinstance(value, str) and value in names and not key.endswith(_NEVER_NAMES):
        return ERASED
    return value


def forget_names(study: Study, names: Collection[str]) -> None:
    """Takes them out of settings, figures and events."""
    for table, column in _JSON_COLUMNS:
        for row, stored in study.rows(f"SELECT rowid, {column} FROM {table}"):
            document = json.loads(stored)
            cleaned = _without_names(document, "", names)
            if cleaned != document:
                study.write(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (canonical_json(cleaned), row))


def _path_without(path: str, names: Collection[str]) -> str:
    if not names:
        return path
    any_name = "|".join(re.escape(name) for name in sorted(names, key=len, reverse=True))
    return re.sub(rf"(?<![a-z0-9])(?:{any_name})(?![a-z0-9])", ERASED, path, flags=re.IGNORECASE)


def backup_path_without(study: Study, path: str, names: Collection[str]) -> str:
    """A path that holds a name is given from the study's folder, which is enough where the name is in that part."""
    if _path_without(path, names) == path:
        return path
    folder = study.path.resolve().parent
    # On Windows, no relative path leads to another drive.
    with suppress(ValueError):
        path = os.path.relpath(folder / path, folder)
    return _path_without(path, names)


def forget_in_paths(study: Study, names: Collection[str], kept_backups: Collection[str]) -> None:
    """Takes the names out of the paths of files handed out and of backups, but for the `kept_backups`."""
    sql = "SELECT seq, kind, detail FROM events WHERE kind IN (?, ?)"
    for seq, kind, stored in study.rows(sql, (Handout.kind, Backup.kind)):
        detail = json.loads(stored)
        if kind == Handout.kind:
            detail["path"] = _path_without(detail["path"], names)
        elif detail["path"] not in kept_backups:
            detail["path"] = backup_path_without(study, detail["path"], names)
        study.write("UPDATE events SET detail = ? WHERE seq = ?", (canonical_json(detail), seq))


def purge(study: Study) -> bool:
    """Rewrites the file and empties its log, where deleted text lingers. False if another program prevents that."""
    try:
        with study.outside_snapshot():
            study.connection.execute("VACUUM")
            usual_wait = study.value("PRAGMA busy_timeout")
            study.rows(f"PRAGMA busy_timeout = {_LOG_WAIT_MILLISECONDS}")
            is_busy = study.value("PRAGMA wal_checkpoint(TRUNCATE)")
            study.rows(f"PRAGMA busy_timeout = {usual_wait}")
    except sqlite3.OperationalError:
        return False
    return not is_busy
