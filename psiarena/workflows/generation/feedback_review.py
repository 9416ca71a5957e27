"""A session's feedback as a clinician reads it: who wrote each line, what is stale, and editing it before use."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial

from psiarena.config import Role
from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.language import _
from psiarena.prompts import load_prompts
from psiarena.records import Rater, Session
from psiarena.run_settings import FeedbackBasis
from psiarena.store import raters
from psiarena.store.jobs import feedback
from psiarena.store.jobs.feedback import Feedback
from psiarena.store.study import Study
from psiarena.workflows.generation.notes import PerspectiveNotes, gather_notes
from psiarena.workflows.generation.summaries import FEEDBACK, stored_summary, summarize
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.jobs.outcome import Outcome
from psiarena.workflows.jobs.runner import Ask, Task, check_privacy, claimed, run_tasks
from psiarena.workflows.shared import blindness
from psiarena.workflows.shared.lookup import Scoring

_MOST_CHARACTERS = 5000
# What the summarizer is asked to put before a clinician's point.
_CLINICIAN_TAGS = ("[clinician]", "[临床专家]", "【临床专家】")


class Origin(Enum):
    MODEL = auto()
    RELAYED = auto()  # a clinician's point, in the model's words
    PERSON = auto()


@dataclass(frozen=True)
class SummaryLine:
    text: str
    origin: Origin
    writer: str = ""


@dataclass(frozen=True, kw_only=True)
class PerspectiveFeedback:
    gathered: PerspectiveNotes
    summary: list[SummaryLine]
    stale: bool  # the summary is of earlier scores, and no rewrite will read it
    outdated_edit: Feedback | None  # a clinician's text for earlier scores, which nobody has renewed

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.summary)

    @property
    def needs_summary(self) -> bool:
        return bool(self.gathered.paragraphs) and (self.stale or not self.summary)


def _stripped_lines(summary: Feedback) -> list[str]:
    return [line.strip() for line in summary.text.splitlines() if line.strip()]


def _first_writers(study: Study, summary: Feedback) -> dict[str, int | None]:
    """For each line of this summary and of those before it, the rater who first wrote it, or None for the model."""
    writers: dict[str, int | None] = {}
    for other in feedback.about(study, summary.session):
        if other.id <= summary.id and other.perspective == summary.perspective and other.basis == summary.basis:
            for line in _stripped_lines(other):
                writers.setdefault(line, other.edited_by)
    return writers


def _has_clinician_tag(line: str) -> bool:
    normalized = unicodedata.normalize("NFKC", line).casefold()
    return any(tag in normalized for tag in _CLINICIAN_TAGS)


def summary_lines(study: Study, summary: Feedback, *, had_clinician_input: bool) -> list[SummaryLine]:
    """Each line belongs to whoever first wrote it. The model's tag is believed only if it had a clinician's note."""
    people = raters.all_raters(study)
    writers = _first_writers(study, summary)
    lines = []
    for line in _stripped_lines(summary):
        if writer := writers[line]:
            lines.append(SummaryLine(line, Origin.PERSON, people[writer].name))
        elif had_clinician_input and _has_clinician_tag(line):
            lines.append(SummaryLine(line, Origin.RELAYED))
        else:
            lines.append(SummaryLine(line, Origin.MODEL))
    return lines


def _outdated_edit(study: Study, gathered: PerspectiveNotes) -> Feedback | None:
    edits = [
        summary
        for summary in feedback.about(study, gathered.session.id)
        if summary.edited_by and summary.perspective == gathered.group.id and summary.basis == gathered.basis
    ]
    if not edits or any(edit.version == gathered.version for edit in edits):
        return None
    return edits[-1]


def with_outdated_edits(study: Study, listed: Sequence[Session], scoring: Scoring) -> list[Session]:
    """The sessions whose rewrite would go without a clinician's edit, because a score has changed since."""
    found = []
    for session in listed:
        if any(summary.edited_by for summary in feedback.about(study, session.id)):
            perspectives = gather_notes(study, session, scoring, FeedbackBasis.CORRECTED)
            if any(_outdated_edit(study, gathered) for gathered in perspectives):
                found.append(session)
    return found


def outdated_edits_warning(listed: Sequence[Session]) -> str:
    return _(
        "The edited feedback of {names} will not be used, because scores have changed since. To use it, open it under Rewrite in the app and save it again.",
        names=listing([session.name for session in listed]),
    )


def read_feedback(
    study: Study, viewer: Rater, session: Session, scoring: Scoring, basis: FeedbackBasis
) -> list[PerspectiveFeedback]:
    """Raises StillBlind, since feedback gives the scores away."""
    blindness.admit(study, viewer, [session.id], "feedback")
    latest = {summary.perspective: summary for summary in feedback.about(study, session.id) if summary.basis == basis}
    perspectives = []
    for gathered in gather_notes(study, session, scoring, basis):
        current = stored_summary(study, gathered)
        shown = current or latest.get(gathered.group.id)
        lines = []
        if shown:
            lines = summary_lines(study, shown, had_clinician_input=bool(gathered.clinician_ratings))
        perspectives.append(
            PerspectiveFeedback(
                gathered=gathered,
                summary=lines,
                stale=shown is not None and current is None,
                outdated_edit=_outdated_edit(study, gathered),
            )
        )
    return perspectives


def edit_summary(study: Study, editor: Rater, perspective: PerspectiveNotes, text: str) -> None:
    """The model's summary stays on record. The edit holds until the notes under it change."""
    if perspective.basis != FeedbackBasis.CORRECTED:
        raise UserError(_("The judge-only feedback cannot be edited: it is the experiment's control."))
    text = text.strip()
    if not 0 < len(text) <= _MOST_CHARACTERS:
        raise UserError(_("Feedback needs 1 to {most} characters.", most=_MOST_CHARACTERS))
    stored = stored_summary(study, perspective)
    if stored is None or stored.text != text or _outdated_edit(study, perspective):
        feedback.add(study, perspective.as_feedback(text, editor))


def summarize_ahead(
    study: Study, listed: Sequence[Session], scoring: Scoring, basis: FeedbackBasis, options: JobOptions
) -> Outcome:
    """Makes the summaries that a rewrite would, so that they can be read first. The rewrite then reuses them."""
    endpoint = options.models.endpoint(Role.JUDGE)
    prompts = load_prompts()
    check_privacy(study, [endpoint], any(session.confidential for session in listed))

    async def work(session: Session, ask: Ask) -> None:
        await summarize(ask, study, endpoint, prompts, gather_notes(study, session, scoring, basis))

    expected_calls = len(scoring.rubric.rubric.groups)
    tasks = [Task(session, FEEDBACK, expected_calls, partial(work, session)) for session in listed]
    outcome = Outcome(scoring.run)
    with claimed(study, scoring.run, FEEDBACK):
        run_tasks(study, tasks, [endpoint], options, outcome)
    return outcome
