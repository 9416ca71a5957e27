"""Turning the rows of a table into ratings, and adding their sessions and raters to the study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.formats.ratings.report import NeedsOption, Report
from psiarena.formats.ratings.row import RatingRow
from psiarena.formats.ratings.score_text import bare_score
from psiarena.language import _
from psiarena.records import Answer, Condition, Item, Kind, Rating, Session, Status, new_uid
from psiarena.rubric import Dimension
from psiarena.store import raters, sessions
from psiarena.store.study import Study
from psiarena.workflows.importing.ratings.answers import answer_cell, misplaced, read_answer, read_position
from psiarena.workflows.importing.ratings.options import RatingOptions
from psiarena.workflows.importing.ratings.rubric_choice import (
    RubricChoice,
    rubric_named,
    rubric_on_scale,
)
from psiarena.workflows.importing.ratings.summary import RatingsSummary, ShownRating
from psiarena.workflows.importing.session_index import (
    SessionIndex,
    SessionName,
    normalized,
    parse_session_name,
)
from psiarena.workflows.shared import lookup
from psiarena.workflows.shared.erasure_codes import Erased, bare_identifiers, rater_identifiers, session_identifiers

_RATINGS_SHOWN = 10
# So many rows are compared with the study at a time, which keeps a large study's ratings out of memory.
_BATCH_ROWS = 20_000
_HUMAN_CONDITIONS = (Condition.BLIND, Condition.ASSISTED, Condition.ADJUDICATED)


@dataclass(frozen=True)
class RowFault:
    row: int
    error: UserError


@dataclass(frozen=True, slots=True)
class _Score:
    """What a row's rubric, dimension, utterance, score, choice and status cells come to."""

    rubric: int
    dimension: str
    status: str
    value: float | None
    choice: str
    utterance: int

    @property
    def label(self) -> str:
        return Item(self.dimension, self.utterance).label


class _Author(NamedTuple):
    """What a row's rater, kind and condition cells come to."""

    rater: int
    condition: str


def _choose_rubrics(study: Study, rows: Sequence[RatingRow], options: RatingOptions) -> dict[str, RubricChoice]:
    """A rubric for each text in the file's `rubric` column. Without that column, the one text is empty."""
    labels_by_cell = defaultdict(set)
    for row in rows:
        labels_by_cell[row.rubric].add(row.dimension)
    choices = {}
    for cell, labels in sorted(labels_by_cell.items()):
        if options.rubric:
            choices[cell] = RubricChoice(lookup.find_rubric(study, options.rubric))
        elif options.scale:
            choices[cell] = rubric_on_scale(study, options.scale, labels)
        else:
            choices[cell] = rubric_named(study, cell, labels, only_one_in_file=len(labels_by_cell) == 1)
    return choices


class RowReader:
    def __init__(
        self, study: Study, path: Path, options: RatingOptions, rows: Sequence[RatingRow], report: Report
    ) -> None:
        self._report = report
        self._study = study
        self._options = options
        self._rows = rows
        self._default_run = options.run or path.stem
        self._index = SessionIndex(study)
        self._erased = Erased(study, restore=options.restore)
        self._rubrics = _choose_rubrics(study, rows, options)
        self._subjects_in_file: dict[int, str] = {}
        # Tables repeat their cells, so each distinct cell is read once.
        self._session_id = cache(self._read_session)
        self._author = cache(self._read_author)
        self._score = cache(self._read_score)
        self.summary = RatingsSummary(rubric_choices=list(self._rubrics.values()), report=report)
        self.faults: list[RowFault] = []

    def _read_session(self, session_cell: str, subject_cell: str) -> int | None:
        """None for a session that was erased."""
        name = parse_session_name(session_cell, self._default_run)
        run_is_unsaid = name.bare_name == normalized(session_cell) and not self._options.run
        known = self._index.find(name)
        if run_is_unsaid and not known:
            known = self._only_namesake(name.bare_name)
        if known:
            name = SessionName(known.run_name, name.bare_name)
        identifiers = session_identifiers(name.full)
        if run_is_unsaid and not known:
            identifiers += bare_identifiers(name.bare_name)
        if self._erased.excludes(identifiers):
            return None
        if not known:
            self.summary.new_sessions += 1
        subject = normalized(subject_cell)
        session = self._index.ensure(name, subject or None, confidential=True)
        if subject:
            self._set_subject(session, subject)
        return session.id

    def _only_namesake(self, bare_name: str) -> Session | None:
        namesakes = self._index.with_bare_name(bare_name)
        if len(namesakes) > 1:
            names = listing([session.name for session in namesakes])
            cause = _("“{name}” could be any of {names}.", name=bare_name, names=names)
            raise NeedsOption(cause, _("Name the run with --run."), about="run")
        return namesakes[0] if namesakes else None

    def _set_subject(self, session: Session, subject: str) -> None:
        if self._subjects_in_file.setdefault(session.id, subject) != subject:
            raise UserError(_("{session} has two subjects.", session=session.name), _("Give it one."))
        if session.subject == subject:
            return
        # A session that was given no subject is its own.
        if session.subject == session.name:
            self._index.set_subject(session, subject)
        else:
            self.summary.kept_subjects += 1

    def _read_author(self, rater_cell: str, kind: Kind, condition_cell: str) -> _Author | None:
        """None for a rater who was erased."""
        name = normalized(rater_cell)
        condition = condition_cell or self._options.condition
        if kind == Kind.JUDGE:
            condition = Condition.JUDGED
        elif condition not in _HUMAN_CONDITIONS:
            raise UserError(
                _("“{text}” is not a condition.", text=condition_cell),
                _("Use one of: {names}.", names=", ".join(_HUMAN_CONDITIONS)),
            )
        if self._erased.excludes(rater_identifiers(name)):
            return None
        return _Author(raters.ensure(self._study, name, kind).id, str(condition))

    def _read_score(
        self, rubric_cell: str, label: str, utterance: str, score: str, choice: str, status: str, kind: Kind
    ) -> _Score | None:
        """None for a blank."""
        frozen = self._rubrics[rubric_cell].rubric
        dimension = frozen.rubric.find(label)
        if dimension is None:
            raise NeedsOption(
                _("Rubric {rubric} has no dimension “{name}”.", rubric=frozen.rubric.name, name=label),
                _("Say what to read it as with --rubric or --scale."),
                about="rubric" if self._options.rubric else "scale",
            )
        score = answer_cell(dimension, score, choice)
        if status in (Status.NA, Status.UNREADABLE) and score in ("", "NA"):
            answer = Answer(Status(status))
        elif not status and self._is_blank(score, dimension):
            return None
        else:
            answer = read_answer(dimension, score, status, kind)
            self._note_levels(dimension, answer)
        return _Score(
            rubric=frozen.id,
            dimension=dimension.id,
            status=answer.status.value,
            value=answer.score,
            choice=answer.choice,
            utterance=read_position(dimension, utterance),
        )

    def _note_levels(self, dimension: Dimension, answer: Answer) -> None:
        if not dimension.is_category:
            self.summary.lowest_levels[dimension.id] = dimension.low
        if answer.score is not None and answer.score < 1:
            self.summary.has_scores_below_one = True

    def _is_blank(self, score: str, dimension: Dimension) -> bool:
        number = bare_score(score, dimension).removesuffix(".0")
        if not score or score in self._options.missing or number in self._options.missing:
            return True
        tool = self._report.tool
        return tool is not None and number in tool.no_answer_codes and not dimension.allows(float(number))

    def _count_blank(self, row: RatingRow) -> None:
        self.summary.blank += 1
        if text := row.score or row.choice:  # the reader took it for a score
            place = _("row {row}, column “{name}”", row=row.where, name=row.dimension)
            self._report.take_as_unanswered(place, text)

    def _rows_by_session(self) -> dict[int, list[RatingRow]]:
        """Leaves out the rows that are blank, erased or faulty, and counts them."""
        by_session = defaultdict(list)
        for row in self._rows:
            try:
                if not self._score(
                    row.rubric, row.dimension, row.utterance, row.score, row.choice, row.status, row.kind
                ):
                    self._count_blank(row)
                    continue
                author = self._author(row.rater, row.kind, row.condition)
                session_id = self._session_id(row.session, row.subject) if author else None
            except UserError as error:
                self.faults.append(RowFault(row.where, error.with_traceback(None)))
                continue
            if session_id is None:
                self.summary.erased += 1
            else:
                by_session[session_id].append(row)
        return by_session

    def _ratings_of(self, session_id: int, rows: Sequence[RatingRow]) -> list[Rating]:
        read = []
        first_rows: dict[tuple[int, str, int, _Author], RatingRow] = {}
        coded = []
        for row in rows:
            score = self._score(row.rubric, row.dimension, row.utterance, row.score, row.choice, row.status, row.kind)
            author = self._author(row.rater, row.kind, row.condition)
            assert score and author, "`_rows_by_session` passes on no other rows"
            first = first_rows.setdefault((score.rubric, score.dimension, score.utterance, author), row)
            if len(self.summary.first_ratings) < _RATINGS_SHOWN:
                self._show(row, score)
            if first is not row:
                self.faults.append(_scored_twice(first, row, score.label))
            if score.utterance:
                coded.append((row, score))
            cited = " ".join(map(str, row.evidence)) if row.evidence else ""
            # This runs for each of a million rows, where keywords would slow the whole import by 3%.
            rating = Rating(
                new_uid(),
                session_id,
                score.rubric,
                score.dimension,
                author.rater,
                author.condition,
                0,  # not a repeat
                score.status,
                score.value,
                row.reason,
                cited,
                imported=True,
                utterance=score.utterance,
                choice=score.choice,
            )
            read.append(rating)
        if coded:
            self._check_positions(session_id, coded)
        return read

    def _dimension(self, row: RatingRow, score: _Score) -> Dimension:
        return self._rubrics[row.rubric].rubric.rubric.by_id[score.dimension]

    def _show(self, row: RatingRow, score: _Score) -> None:
        answer = Answer(Status(score.status), score.value, row.reason, choice=score.choice)
        shown = ShownRating(row.session, row.rater, score.label, answer, self._dimension(row, score).show(answer))
        self.summary.first_ratings.append(shown)

    def _check_positions(self, session_id: int, coded: Sequence[tuple[RatingRow, _Score]]) -> None:
        speakers = [utterance.speaker for utterance in sessions.utterances(self._study, session_id)]
        for row, score in coded:
            if error := misplaced(self._dimension(row, score), score.utterance, row.session, speakers):
                self.faults.append(RowFault(row.where, error))

    def batches(self) -> Iterator[list[Rating]]:
        """The ratings of some whole sessions at a time."""
        batch: list[Rating] = []
        for session_id, rows in self._rows_by_session().items():
            batch += self._ratings_of(session_id, rows)
            if len(batch) >= _BATCH_ROWS:
                yield batch
                batch = []
        yield batch


def _scored_twice(first: RatingRow, second: RatingRow, dimension: str) -> RowFault:
    problem = _(
        "{rater} already scored {dimension} of {session} in row {row}. Keep one of the two.",
        rater=second.rater,
        dimension=dimension,
        session=second.session,
        row=first.where,
    )
    return RowFault(second.where, UserError(problem))
