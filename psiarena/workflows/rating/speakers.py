"""Swapping the counselor and the client of a session that was loaded the wrong way round.

Whatever was made from the transcript is true only of the transcript as it was. So a session on which anything rests
moves to a run of its own with all of that, and a corrected session takes its name and its place in rounds.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.language import _
from psiarena.records import SPEAKER_NAMES, Session, Speaker, Utterance
from psiarena.round_records import Assignment
from psiarena.rubric import items_of
from psiarena.store import privacy_events, raters, ratings, runs, sessions, speakers
from psiarena.store.privacy_events import Handout
from psiarena.store.rating import rounds
from psiarena.store.study import Study
from psiarena.workflows.jobs.locks import without_jobs
from psiarena.workflows.rating.events import assigned_task
from psiarena.workflows.rating.removal import remember_removed
from psiarena.workflows.shared import lookup
from psiarena.workflows.shared.pack_file import refuse_pack

_OTHER = {Speaker.COUNSELOR: Speaker.CLIENT, Speaker.CLIENT: Speaker.COUNSELOR}
_QUOTED_CHARACTERS = 60


@dataclass(frozen=True, kw_only=True)
class SwapPlan:
    session: Session
    swapped: tuple[Utterance, ...]
    set_aside_in: str | None  # the run that the session moves to as it is; None where nothing rests on it
    earlier: Session | None  # the session as it was before an earlier swap, which comes back
    ratings: dict[str, int]  # by rater, clinicians and judges alike
    derived: list[str]
    assigned: list[str]  # the clinicians who have it in a round
    handed_out: list[str]


def _find_loaded_session(study: Study, name: str) -> Session:
    session = lookup.find_session(study, name)
    if not session.utterance_count:
        raise UserError(_("{session} has no transcript.", session=session.name))
    if session.source:
        source = sessions.get(study, session.source).name
        raise UserError(
            _("{session} derives from {source}.", session=session.name, source=source),
            _("Swap the speakers of that session instead."),
        )
    return session


def _count_by_rater(study: Study, session: Session) -> dict[str, int]:
    everyone = raters.all_raters(study)
    standing = ratings.select(study, sessions=[session.id], text=False)
    return dict(Counter(everyone[rating.rater].name for rating in standing if rating.answer.answered))


def _assignments(study: Study, session: Session) -> list[Assignment]:
    return [task for task in rounds.assignments(study) if task.session == session.id]


def _refuse_leaving_nothing_to_code(study: Study, session: Session, swapped: Sequence[Utterance]) -> None:
    """The session keeps its place in rounds, where nobody could ever finish it."""
    said_by = [said.speaker for said in swapped]
    if not all(items_of(assigned_task(study, task).dimensions, said_by) for task in _assignments(study, session)):
        raise UserError(
            _("With its speakers swapped, {session} would have nothing for its round to code.", session=session.name),
            _("Remove the round first."),
        )


def plan_swap(study: Study, name: str) -> SwapPlan:
    refuse_pack(study)
    session = _find_loaded_session(study, name)
    swapped = tuple(replace(said, speaker=_OTHER[said.speaker]) for said in sessions.utterances(study, session.id))
    _refuse_leaving_nothing_to_code(study, session, swapped)
    derived = [other for other in sessions.with_derived(study, [session.id]) if other.id != session.id]
    earlier = next((other for other in derived if sessions.utterances(study, other.id) == swapped), None)
    handouts = [handout for handout in privacy_events.recorded(study, Handout) if session.id in handout.sessions]
    may_be_rated_elsewhere = any(handout.rater for handout in handouts)
    must_be_kept = may_be_rated_elsewhere or speakers.anything_rests_on(study, session)
    return SwapPlan(
        session=session,
        swapped=swapped,
        set_aside_in=f"{session.run_name}-before-swap" if must_be_kept else None,
        earlier=earlier,
        ratings=_count_by_rater(study, session),
        derived=[other.name for other in derived if other is not earlier],
        assigned=sorted({raters.get(study, task.rater).name for task in _assignments(study, session)}),
        handed_out=list(dict.fromkeys(handout.path for handout in handouts)),
    )


def _set_aside(study: Study, session: Session, run_name: str) -> None:
    run = runs.ensure(study, run_name)
    names = (session.bare_name if number == 1 else f"{session.bare_name}-{number}" for number in count(1))
    sessions.rename(study, session, run, next(name for name in names if not sessions.find(study, run, name)))


def _corrected_session(study: Study, plan: SwapPlan) -> Session:
    old = plan.session
    run = lookup.find_run(study, old.run_name)
    if plan.earlier:
        sessions.rename(study, plan.earlier, run, old.bare_name)
        return plan.earlier
    new = sessions.add(study, run, old.bare_name, confidential=old.confidential)
    sessions.set_transcript(study, new, plan.swapped, {})
    return new


def swap_speakers(study: Study, name: str) -> SwapPlan:
    affected = sessions.with_derived(study, [lookup.find_session(study, name).id])
    with without_jobs(study, [session.run_name for session in affected]), study.transaction():
        plan = plan_swap(study, name)
        old = plan.session
        if plan.set_aside_in is None:
            speakers.swap(study, old)
            return plan
        _set_aside(study, old, plan.set_aside_in)
        new = _corrected_session(study, plan)
        remember_removed(study, _assignments(study, old))
        speakers.hand_over(study, old, new)
        # Whoever has seen a score of these words has seen it, whichever way round they were.
        for exposure in ratings.exposures(study, [old.id]):
            ratings.expose(study, exposure.rater, [new.id], exposure.place)
    return plan


def _first_words(plan: SwapPlan) -> list[str]:
    first: dict[Speaker, str] = {}
    for said in plan.swapped:
        first.setdefault(said.speaker, " ".join(said.text.split())[:_QUOTED_CHARACTERS])
    return [f"  {_(SPEAKER_NAMES[speaker])}: {words}" for speaker, words in first.items()]


def swap_lines(plan: SwapPlan) -> list[str]:
    """The same before and after the swap."""
    lines = [_("With its speakers swapped, {session} begins:", session=plan.session.name), *_first_words(plan)]
    if plan.set_aside_in is None:
        lines.append(_("No rating rests on it."))
    else:
        lines += _consequences(plan)
    if plan.handed_out:
        lines.append(_("These files have the speakers as they were:"))
        lines += [f"  {path}" for path in plan.handed_out]
    return lines


def _consequences(plan: SwapPlan) -> list[str]:
    lines = [
        _(
            "The session as it was moves to the run “{run}”, with all that was made from it. Figures over all runs count it until you erase that run.",
            run=plan.set_aside_in,
        )
    ]
    if plan.ratings:
        names = listing([f"{name} ({given})" for name, given in plan.ratings.items()], len(plan.ratings))
        lines.append(_("Ratings that move with it: {names}.", names=names))
    if plan.earlier:
        lines.append(_("The ratings from before the earlier swap come back."))
    else:
        lines.append(_("The corrected session has no scores, so have it judged and rated again."))
    if plan.assigned:
        lines.append(_("It waits in its round again for: {names}.", names=listing(plan.assigned)))
    if plan.derived:
        lines.append(_("These were made from it as it was, and stay: {names}.", names=listing(plan.derived)))
    return lines
