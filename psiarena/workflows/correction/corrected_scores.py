"""Reading the scores that a correction starts from, and storing the ones that it gives."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, multimode

import numpy as np

from psiarena.calibration.correcting.score_map import ScoreMap, apply_maps
from psiarena.records import Rater, Rating, Session, Status, new_uid
from psiarena.rubric import Dimension, FrozenRubric
from psiarena.store import ratings
from psiarena.store.study import Study
from psiarena.workflows.analysis.score_table import Floats, Selection, score_table
from psiarena.workflows.shared import judge_versions
from psiarena.workflows.shared.blindness import OWNER

_SESSIONS_AT_A_TIME = 500
_DECIMALS = 6


@dataclass(frozen=True, kw_only=True)
class SourceScores:
    """What one judge, or the members of a panel, gave to every session."""

    members: Sequence[Rater]
    rubric: FrozenRubric
    sessions: list[Session]
    values: Floats  # sessions x dimensions x members

    @property
    def dimensions(self) -> list[Dimension]:
        return list(filter(is_correctable, self.rubric.rubric.dimensions))


def is_correctable(dimension: Dimension) -> bool:
    """A map moves a session's score along a scale. A corrected judge passes on its other answers as they are."""
    return dimension.is_averaged and not dimension.is_nominal


def correctable_columns(frozen: FrozenRubric) -> list[int]:
    return [column for column, dimension in enumerate(frozen.rubric.dimensions) if is_correctable(dimension)]


def source_scores(study: Study, members: Sequence[Rater], rubric: str) -> SourceScores:
    """A correction covers every session, whoever asked for it. None of these scores is shown.

    A panel has a score where every member has answered, and at least half of them with a score.
    """
    with study.snapshot():
        tables = [
            score_table(study, Selection(viewer=OWNER, judge=member.name, rubric=rubric), include_unrated=True)
            for member in members
        ]
    values = np.stack([table.judged.values for table in tables], axis=-1)
    unscored = np.stack([table.judge_unscored for table in tables], axis=-1)
    scored = ~np.isnan(values)
    usable = (scored | unscored).all(axis=-1) & (2 * scored.sum(axis=-1) >= len(members))
    values[~usable] = np.nan
    values = values[:, correctable_columns(tables[0].rubric)]
    return SourceScores(members=members, rubric=tables[0].rubric, sessions=tables[0].sessions, values=values)


def _with_joint_answer(dimension: Dimension, panel: Rating, given: Sequence[Rating]) -> Rating:
    """Where no map combines the members: their median score or their commonest answer. A tie is no answer."""
    scored = [rating for rating in given if rating.status == Status.SCORED]
    if panel.status != Status.SCORED:
        return panel._replace(score=None, choice="")
    if not dimension.is_nominal:
        return panel._replace(score=median(rating.score for rating in scored if rating.score is not None))
    (score, choice), *tied = multimode((rating.score, rating.choice) for rating in scored)
    if tied:
        return panel._replace(status=Status.UNREADABLE.value, score=None, choice="")
    return panel._replace(score=score, choice=choice)


def _panel_rating(dimension: Dimension, members: Sequence[Rater], given: Sequence[Rating]) -> Rating:
    """The newest of the members' ratings, with the panel's status and every member's score and analysis."""
    statuses = [rating.status for rating in given]
    if 2 * statuses.count(Status.SCORED) >= len(members):
        status = Status.SCORED
    elif statuses.count(Status.NA) >= statuses.count(Status.UNREADABLE):
        status = Status.NA
    else:
        status = Status.UNREADABLE
    answers = {rating.rater: rating.answer for rating in given}
    lines = []
    for member in members:
        answer = answers[member.id]
        heading = f"{member.name} ({dimension.show(answer, 'en')})"
        lines.append(f"{heading}: {answer.reason}" if answer.reason and answer.answered else heading)
    cited = sorted({turn for answer in answers.values() for turn in answer.evidence})
    panel = given[-1]._replace(status=status.value, reason="\n".join(lines), cited=" ".join(map(str, cited)), call=None)
    return panel if is_correctable(dimension) else _with_joint_answer(dimension, panel, given)


def _awaiting_correction(
    stored: Sequence[Rating], corrected: Rater, sources: SourceScores
) -> list[tuple[Rating, list[Rating]]]:
    """Each rating that has no correction yet, with the outdated correction that one would replace."""
    members = sources.members
    corrections = {}
    cells = defaultdict(list)
    for rating in stored:
        if rating.rater == corrected.id:
            corrections[rating.session, rating.item] = rating
        elif not rating.repeat:
            cells[rating.session, rating.item].append(rating)

    awaiting = []
    for cell, given in cells.items():
        earlier = corrections.get(cell)
        all_answered = len({rating.rater for rating in given}) == len(members)
        if all_answered and (earlier is None or earlier.responds_to != given[-1].uid):
            dimension = sources.rubric.rubric.by_id[given[-1].dimension]
            source = _panel_rating(dimension, members, given) if len(members) > 1 else given[-1]
            awaiting.append((source, [earlier] if earlier else []))
    return awaiting


def store_scores(study: Study, corrected: Rater, sources: SourceScores, scores: Floats) -> int:
    """One rating for each of the parent's, which it `responds_to`. Those that are already there stay."""
    columns = {dimension.id: column for column, dimension in enumerate(sources.dimensions)}
    rows = {session.id: row for row, session in enumerate(sources.sessions)}
    session_ids = list(rows)
    rater_ids = [corrected.id, *(member.id for member in sources.members)]
    added = 0
    for start in range(0, len(session_ids), _SESSIONS_AT_A_TIME):
        batch = session_ids[start : start + _SESSIONS_AT_A_TIME]
        stored = ratings.select(study, sessions=batch, rubric=sources.rubric.id, raters=rater_ids)
        new = []
        for source, outdated in _awaiting_correction(stored, corrected, sources):
            score = source.score if source.status == Status.SCORED else None
            if source.status == Status.SCORED and source.dimension in columns:
                score = round(float(scores[rows[source.session], columns[source.dimension]]), _DECIMALS)
                if math.isnan(score):
                    # It came in while the maps were being fitted, and waits for the next time.
                    continue
            rating = source._replace(
                uid=new_uid(), rater=corrected.id, score=score, responds_to=source.uid, imported=False
            )
            new.append(ratings.replacing(rating, outdated))
        ratings.append(study, new)
        added += len(new)
    return added


def apply_to_new_scores(study: Study, corrected: Rater) -> int:
    """Applies a correction's stored maps to whatever has been scored since. Returns the ratings added."""
    stored = judge_versions.fits(study)[corrected.id].figures
    maps = [ScoreMap(**fit["map"]) for fit in stored["dimensions"]]
    sources = source_scores(study, judge_versions.made_from(study, corrected), stored["rubric"])
    scores = apply_maps(maps, sources.values)
    with study.transaction():
        return store_scores(study, corrected, sources, scores)
