"""Ratings in Label Studio's JSON export: tasks, each with annotations, each with a result for every control."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from psiarena.errors import UsageError, UserError
from psiarena.figures import listing
from psiarena.formats.files import columns
from psiarena.formats.files.account import IGNORED, Unit
from psiarena.formats.files.json_values import as_text
from psiarena.formats.ratings import report as outcomes
from psiarena.formats.ratings.report import ColumnUse, NeedsOption, Report, Request
from psiarena.formats.ratings.row import RatingRow
from psiarena.formats.ratings.score_text import split_label
from psiarena.language import _
from psiarena.records import Kind
from psiarena.rubric import Rubric
from psiarena.text import name_key

_NUMBERED_CHOICE = re.compile(r"(-?\d+)\s*(?:[-–—:：=.)、(（]\s*|\s)[^\W\d].*", re.DOTALL)  # “3 - Good”
_SCORE = re.compile(r"[-+]?\d+(?:[.,]\d+)?|n/?a|不适用", re.IGNORECASE)

_DATA_NAMES = {
    "session": (*columns.SESSION, *columns.ID, "name"),
    "run": columns.RUN,
    "subject": columns.SUBJECT,
    "rater": (),  # only where the user names one
}
_NAMED_BY_KEY = (*_DATA_NAMES, "reason")


@dataclass(frozen=True)
class _Result:
    """What an annotator entered in one control of the labelling form."""

    control: str
    value: Any


def ratings(export: Any, request: Request, report: Report) -> list[RatingRow]:
    """A task's annotations are human ratings. Its predictions, drafts and skipped annotations are not ratings."""
    for role in request.columns.named:
        if role not in _NAMED_BY_KEY:
            raise UsageError(_("In a Label Studio export, no key can be named as “{role}”.", role=role), about="column")
    reader = _Reader(request, report)
    rows: list[RatingRow] = []
    for number, task in enumerate(export if isinstance(export, list) else [export], 1):
        try:
            rows += reader.task_ratings(number, task)
        except (AttributeError, KeyError, TypeError):
            raise UserError(
                _("Record {number} is not a Label Studio task with annotations.", number=number),
                _("In Label Studio, export as JSON, not JSON-MIN."),
            ) from None
    report.columns += reader.uses.values()
    request.columns.check(list(reader.uses))
    if request.rater and len(reader.annotators) > 1:
        raise NeedsOption(
            _(
                "The file has several annotators ({names}), so one name cannot stand for them.",
                names=listing(sorted(reader.annotators)),
            ),
            _("Leave out --rater, or export each annotator's work on its own."),
            about="rater",
        )
    if not request.rater and "rater" not in request.columns.named:
        report.numbered_raters = set(filter(str.isdecimal, reader.annotators))
    return rows


class _Reader:
    """The keys of a task's data and the names of its controls are what the user can name or ignore."""

    def __init__(self, request: Request, report: Report) -> None:
        self._request = request
        self._choices = request.columns
        self._rubric = request.rubrics[0] if request.rubrics else None
        self._account = report.account
        self._place = ""
        self.uses: dict[str, ColumnUse] = {}
        self.annotators: set[str] = set()

    def task_ratings(self, number: int, task: Any) -> Iterator[RatingRow]:
        self._place = _("record {number}", number=number)
        fields = self._fields(task["data"])
        for role in self._choices.named.keys() & {"session", "rater"}:
            if not fields.get(role):
                raise self._request.refusal(
                    _("Record {number} has no “{name}”.", number=number, name=self._choices.named[role]),
                    list(task["data"]),
                )
        session = columns.session_name(fields.get("run", ""), fields.get("session") or as_text(task["id"]))
        submitted = [annotation for annotation in task["annotations"] if not annotation.get("was_cancelled")]
        others = (
            len(task["annotations"])
            - len(submitted)
            + len(task.get("predictions") or [])
            + len(task.get("drafts") or [])
        )
        if others:
            self._account.note(outcomes.NOT_SUBMITTED, Unit.VALUE, self._place, "", others)
        for annotation in submitted:
            rater = self._rater(number, annotation, fields.get("rater", ""))
            results = [_Result(item["from_name"], item["value"]) for item in annotation["result"] if "value" in item]
            for dimension, score, reason in self._answers(results):
                yield RatingRow(number, session, dimension, rater, Kind.HUMAN, score, reason, fields.get("subject", ""))

    def _fields(self, data: Any) -> dict[str, str]:
        roles = {self._choices.find(data, role, names): role for role, names in _DATA_NAMES.items()}
        fields = {}
        for key, value in data.items():
            text = as_text(value).strip()
            self._record(key, text, roles.get(key, ""))
            if key in roles:
                fields[roles[key]] = text
        return fields

    def _rater(self, task_number: int, annotation: Any, in_data: str) -> str:
        annotator = annotation.get("completed_by")
        if isinstance(annotator, dict):
            annotator = annotator.get("email") or annotator["id"]
        name = in_data or as_text(annotator)
        if name:
            self.annotators.add(name)
        if not name and not self._request.rater:
            raise NeedsOption(
                _("Record {number} has an annotation with no rater.", number=task_number),
                _("Name the rater with --rater."),
                about="rater",
            )
        return self._request.rater or name

    def _answers(self, results: Sequence[_Result]) -> list[tuple[str, str, str]]:
        """The dimension, score and reason of each."""
        kept = [result for result in results if not self._choices.is_ignored(result.control)]
        notes = _notes(kept)
        answers = []
        used = set()
        for result in kept:
            note = self._note_on(result.control, notes)
            for score in _scores(result, self._rubric):
                answers.append((result.control, score, notes.get(note or "", "")))
                used.add(note)
        scores = {control: score for control, score, _reason in answers}
        for result in results:
            if result.control in scores:
                self._record(result.control, scores[result.control], "score")
            else:
                text = notes.get(result.control) or as_text(result.value)
                self._record(result.control, text, "reason" if result.control in used else "")
        return answers

    def _note_on(self, control: str, notes: dict[str, str]) -> str | None:
        """The name of the note for this control, such as “warmth_reason”, or else of the one for the whole annotation."""
        own_names = tuple(name_key(control) + word for word in columns.REASON)
        return columns.find(notes, own_names) or self._choices.find(notes, "reason", columns.REASON)

    def _record(self, name: str, text: str, role: str) -> None:
        left_out = None
        if not role:
            left_out = IGNORED if self._choices.is_ignored(name) else outcomes.NOT_A_RATING
        if left_out and text and name not in self.uses:
            self._account.note(left_out, Unit.VALUE, f"{self._place}, “{name}”", text)
        elif text:
            self._account.count(left_out or (outcomes.SCORES if role == "score" else outcomes.DETAILS), Unit.VALUE)
        if name not in self.uses or (role and not self.uses[name].role):
            self.uses[name] = ColumnUse(name, "", text, role, name if role == "score" else "", left_out)


def _notes(results: Sequence[_Result]) -> dict[str, str]:
    """What was typed into each text control, by the control's name."""
    notes = {}
    for result in results:
        lines = result.value.get("text")
        if isinstance(lines, list):
            notes[result.control] = "\n".join(lines).strip()
    return notes


def _scores(result: _Result, rubric: Rubric | None) -> Iterator[str]:
    numbers = [result.value[key] for key in ("rating", "number") if result.value.get(key) is not None]
    for entered in numbers + result.value.get("choices", []):
        score = str(entered).strip()
        if numbered := _NUMBERED_CHOICE.fullmatch(score):
            score = numbered[1]
        # Choices such as a topic are no ratings, unless the rubric says that they are.
        if _SCORE.fullmatch(score) or split_label(score) or (rubric and rubric.find(result.control)):
            yield score
