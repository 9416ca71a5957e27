"""Whether the clients' scores tell sessions known to be good from those known to be poor."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from psiarena.calibration.estimate import Estimate
from psiarena.calibration.groups.rank_tests import RankTest, mann_whitney
from psiarena.calibration.groups.separation import hedges_g
from psiarena.errors import UserError
from psiarena.language import _
from psiarena.protocols.cast.answers import Answers
from psiarena.records import Session
from psiarena.store import sessions
from psiarena.store.study import Study
from psiarena.text import name_key
from psiarena.workflows.shared import blindness, lookup

QUALITY_FACT = "mi_quality"


@dataclass(frozen=True)
class Gap:
    """The good and the poor sessions on one outcome."""

    high: float | None
    low: float | None
    n_high: int
    n_low: int
    g: Estimate
    test: RankTest


@dataclass(frozen=True)
class Separation:
    answers: Answers
    gaps: Mapping[str, Gap]  # by outcome
    unlabelled_count: int
    has_clients_in_both: bool


def _has_label(study: Study, session: Session, fact: str, label: str) -> bool:
    facts = {name_key(key): value for key, value in sessions.facts(study, session.id).items()}
    return name_key(facts.get(name_key(fact), "")) == name_key(label)


def _subject_means(answers: Answers, outcome: str, among: Collection[Session]) -> list[float]:
    by_subject: dict[str, list[float]] = defaultdict(list)
    for session, score in zip(answers.sessions, answers.scores[outcome], strict=True):
        if session in among and np.isfinite(score):
            by_subject[session.subject].append(score)
    return [float(np.mean(by_subject[subject])) for subject in sorted(by_subject)]


def _gap(good: Sequence[float], poor: Sequence[float]) -> Gap:
    return Gap(
        high=float(np.mean(good)) if good else None,
        low=float(np.mean(poor)) if poor else None,
        n_high=len(good),
        n_low=len(poor),
        g=hedges_g(good, poor),
        test=mann_whitney(good, poor),
    )


def measure_separation(study: Study, answers: Answers, *, fact: str, high: str, low: str) -> Separation:
    """A client with several sessions under one label counts once there, by their mean."""
    if lookup.find_run(study, answers.run).settings.mode:
        raise UserError(
            _("Run “{run}” was simulated, so no label says how good its sessions are.", run=answers.run),
            _("A label belongs to the original session and its therapist. Choose the run that you loaded."),
            about="run",
        )
    good = {session for session in answers.sessions if _has_label(study, session, fact, high)}
    poor = {session for session in answers.sessions if _has_label(study, session, fact, low)}
    if not good or not poor:
        raise UserError(
            _(
                "Run “{run}” needs sessions whose {fact} is “{high}”, and others where it is “{low}”.",
                run=answers.run,
                fact=fact,
                high=high,
                low=low,
            ),
            _("Import them from a table that has such a column."),
        )
    for labelled in (good, poor):
        blindness.admit_figures(study, answers.viewer, answers.sessions_behind(labelled), "questionnaire")
    gaps = {
        outcome: _gap(_subject_means(answers, outcome, good), _subject_means(answers, outcome, poor))
        for outcome in answers.scores
    }
    in_both = {session.subject for session in good} & {session.subject for session in poor}
    return Separation(
        answers=answers,
        gaps=gaps,
        unlabelled_count=len(answers.sessions) - len(good | poor),
        has_clients_in_both=bool(in_both),
    )
