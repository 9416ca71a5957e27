"""The append-only record of ratings, and the exposures from which blindness is derived.

Two things about a rating are derived, and `_derive` alone changes them:

- It is blind only if every exposure of its rater to its session lists it as earlier.
- It is current unless a rating of the same condition replaces it.

Both depend on which rows exist and not on their order, so merges commute and no clock is involved. Only adjudications,
which are never merged, also go by their order.
"""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from psiarena.records import Condition, Rating, new_uid
from psiarena.rubric import Rubric
from psiarena.store.rating import rankings
from psiarena.store.study import Study

_COLUMNS = ", ".join(Rating._fields)
_COLUMNS_WITHOUT_TEXT = ", ".join("''" if name in ("reason", "cited") else name for name in Rating._fields)
_IN_SESSIONS = "session IN (SELECT value FROM json_each(:sessions))"


class Exposure(NamedTuple):
    uid: int
    session: int
    rater: int
    place: str
    earlier: str


class Coverage(NamedTuple):
    session: int
    rubric: int
    rater: int


def append(study: Study, ratings: Sequence[Rating]) -> None:
    with study.transaction():
        placeholders = ", ".join("?" * len(Rating._fields))
        study.write_many(
            f"INSERT INTO ratings ({_COLUMNS}, created) VALUES ({placeholders}, {int(time.time())})", ratings
        )
        # Only a replacement, or a claim to be blind after an exposure, can change what is derived.
        changed = {(rating.session, rating.rater) for rating in ratings if rating.replaces}
        claims = {(rating.session, rating.rater) for rating in ratings if rating.condition == Condition.BLIND}
        exposed = {(seen.session, seen.rater) for seen in exposures(study, {session for session, _rater in claims})}
        for session in {session for session, _rater in changed | (claims & exposed)}:
            _derive(study, session)


def revise(study: Study, rating: Rating) -> None:
    """Gives a stored rating the reason and cited turns of a later revision of it."""
    study.write(
        "UPDATE ratings SET reason = ?, cited = ?, revision = ? WHERE session = ? AND uid = ? AND revision < ?",
        (rating.reason, rating.cited, rating.revision, rating.session, rating.uid, rating.revision),
    )


def append_copy(study: Study, copy: Rating, original: Rating) -> None:
    """Appends a rating that repeats an earlier judgement, and so was made as early as that one."""
    with study.transaction():
        study.write(
            "UPDATE exposures SET earlier = earlier || ' ' || ? WHERE session = ? AND rater = ? AND instr(earlier, ?)",
            (str(copy.uid), copy.session, copy.rater, str(original.uid)),
        )
        append(study, [copy])


def _overruled(study: Study, session: int) -> set[str]:
    """The uids of adjudications that a later one has changed, also where a decision between the two was erased."""
    earlier: dict[tuple[int, str, int], list[str]] = defaultdict(list)
    overruled: set[str] = set()
    sql = """SELECT uid, rubric, dimension, utterance, replaces FROM ratings
             WHERE session = ? AND condition = ? ORDER BY seq"""
    for uid, rubric, dimension, utterance, replaces in study.rows(sql, (session, Condition.ADJUDICATED.value)):
        if replaces:
            overruled.update(earlier[rubric, dimension, utterance])
        earlier[rubric, dimension, utterance].append(str(uid))
    return overruled


def derive_after_erasing(study: Study, erased: Iterable[Rating]) -> None:
    """Only an adjudication replaces someone else's rating, which stands again once that adjudication is gone."""
    for session in {rating.session for rating in erased if rating.condition == Condition.ADJUDICATED}:
        _derive(study, session)


def _derive(study: Study, session: int) -> None:
    earlier: dict[int, set[str]] = {}
    for exposure in exposures(study, [session]):
        listed = set(exposure.earlier.split())
        earlier[exposure.rater] = earlier.get(exposure.rater, listed) & listed
    rows = study.rows("SELECT seq, uid, rater, condition, current, replaces FROM ratings WHERE session = ?", (session,))
    conditions, replaced = {}, defaultdict(set)
    for seq, uid, rater, condition, _current, replaces in rows:
        in_doubt = condition == Condition.BLIND and rater in earlier and str(uid) not in earlier[rater]
        conditions[seq] = Condition.ASSISTED.value if in_doubt else condition
        replaced[conditions[seq]].update(replaces.split())
    if Condition.ADJUDICATED in replaced:
        replaced[Condition.ADJUDICATED] |= _overruled(study, session)
    changes = []
    for seq, uid, _rater, condition, current, _replaces in rows:
        derived = (conditions[seq], str(uid) not in replaced[conditions[seq]])
        if derived != (condition, current):
            changes.append((*derived, seq))
    study.write_many("UPDATE ratings SET condition = ?, current = ? WHERE seq = ?", changes)


def select(
    study: Study,
    *,
    sessions: Collection[int] | None = None,
    rubric: int | None = None,
    raters: Collection[int] | None = None,
    dimension: str | None = None,
    history: bool = False,
    text: bool = True,
) -> list[Rating]:
    """Current ratings in the order they were stored; with `history`, the replaced ones too.

    Without `text`, reasons and citations are left empty, which keeps a whole study's scores small in memory.
    """
    clauses = ["1" if history else "current"]
    if sessions is not None:
        clauses.append(_IN_SESSIONS)
    if rubric is not None:
        clauses.append("rubric = :rubric")
    if raters is not None:
        clauses.append("rater IN (SELECT value FROM json_each(:raters))")
    if dimension is not None:
        clauses.append("dimension = :dimension")
    where = " AND ".join(clauses)
    parameters = {
        "sessions": json.dumps(list(sessions or ())),
        "rubric": rubric,
        "dimension": dimension,
        "raters": json.dumps(list(raters or ())),
    }
    sql = f"SELECT {_COLUMNS if text else _COLUMNS_WITHOUT_TEXT} FROM ratings WHERE {where} ORDER BY seq"
    return list(map(Rating._make, study.rows(sql, parameters)))


def widen_rubric(study: Study, rubric_id: int, wider: Rubric) -> None:
    """Carries every rating over to a bare rubric with more dimensions. Bare, it has no wording that could differ."""
    spec = json.dumps(wider.spec(), ensure_ascii=False)
    study.write("UPDATE rubrics SET version = ?, spec = ? WHERE id = ?", (wider.version, spec, rubric_id))


def replacing(rating: Rating, versions: Iterable[Rating]) -> Rating:
    return rating._replace(replaces=" ".join(str(version.uid) for version in versions))


def created(study: Study, session: int) -> dict[int, int]:
    """When each rating of a session was stored here, in seconds since 1970, by uid."""
    return dict(study.rows("SELECT uid, created FROM ratings WHERE session = ?", (session,)))


def coverage(study: Study, sessions: Collection[int] | None = None) -> list[Coverage]:
    """Who has rated which session on which rubric. It reads only the index, and tells no score."""
    sql = f"SELECT DISTINCT session, rubric, rater FROM ratings WHERE {_IN_SESSIONS if sessions is not None else 1}"
    return list(map(Coverage._make, study.rows(sql, {"sessions": json.dumps(list(sessions or ()))})))


def any_exist(study: Study, sessions: Collection[int] | None = None) -> bool:
    sql = f"SELECT 1 FROM ratings WHERE {_IN_SESSIONS if sessions is not None else 1} LIMIT 1"
    return bool(study.value(sql, {"sessions": json.dumps(list(sessions or ()))}))


def answered_counts(study: Study, rater: int) -> dict[tuple[int, int], int]:
    """How many items a rater has answered, by session and rubric."""
    # CROSS JOIN fixes the order of the loops, so that the index is probed and no other rater's rows are read.
    sql = """SELECT session, rubric, count(DISTINCT utterance || ' ' || dimension)
             FROM sessions CROSS JOIN rubrics CROSS JOIN ratings
             ON session = sessions.id AND rubric = rubrics.id AND rater = ?
             WHERE current AND repeat = 0 AND status IN ('scored', 'na') AND condition IN ('blind', 'assisted')
             GROUP BY session, rubric"""
    return {(session, rubric): count for session, rubric, count in study.rows(sql, (rater,))}


def current_uids(study: Study) -> list[int]:
    return study.column("SELECT uid FROM ratings WHERE current")


def exposures(study: Study, sessions: Collection[int]) -> list[Exposure]:
    sql = f"SELECT uid, session, rater, place, earlier FROM exposures WHERE {_IN_SESSIONS}"
    return list(map(Exposure._make, study.rows(sql, {"sessions": json.dumps(list(sessions))})))


def exposed_sessions(study: Study, rater: int, sessions: Collection[int]) -> set[int]:
    return {exposure.session for exposure in exposures(study, sessions) if exposure.rater == rater}


def expose(study: Study, rater: int, sessions: Collection[int], place: str) -> None:
    """Records that the rater is about to see someone else's score. Only the first time matters."""
    if set(sessions) <= exposed_sessions(study, rater, sessions):
        return
    with study.transaction():
        fresh = set(sessions) - exposed_sessions(study, rater, sessions)
        earlier = rankings.uids_by_session(study, rater, fresh)
        for rating in select(study, sessions=fresh, raters=[rater], history=True, text=False):
            earlier[rating.session].append(str(rating.uid))
        _insert_exposures(study, [Exposure(new_uid(), key, rater, place, " ".join(earlier[key])) for key in fresh])


def _insert_exposures(study: Study, rows: Sequence[Exposure]) -> None:
    study.write_many(
        "INSERT OR IGNORE INTO exposures (uid, session, rater, place, earlier) VALUES (?, ?, ?, ?, ?)", rows
    )


def adopt_exposures(study: Study, rows: Sequence[Exposure]) -> None:
    """Takes in exposures that were recorded in another file."""
    with study.transaction():
        _insert_exposures(study, rows)
        for session in {row.session for row in rows}:
            _derive(study, session)


def any_by(study: Study, rater_ids: Collection[int]) -> bool:
    sql = """SELECT 1 FROM sessions CROSS JOIN rubrics CROSS JOIN ratings ON session = sessions.id AND rubric = rubrics.id
             AND rater IN (SELECT value FROM json_each(?)) LIMIT 1"""
    return bool(rater_ids and study.value(sql, (json.dumps(list(rater_ids)),)))
