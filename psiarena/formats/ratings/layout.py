"""What each column of a table of ratings is: as the user says, or else by its heading or its question."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from psiarena.formats.files import columns
from psiarena.formats.files.account import IGNORED, Outcome
from psiarena.formats.files.tables import Row
from psiarena.formats.ratings import survey_tools
from psiarena.formats.ratings.report import NOT_A_RATING, TOOLS_OWN, Request
from psiarena.formats.ratings.survey_tools import SurveyTool
from psiarena.formats.ratings.table_fields import FIELD_NAMES, SUMMARY_NAMES
from psiarena.rubric import Rubric
from psiarena.text import name_key

_BOOKKEEPING_NAMES = columns.names("date time timestamp index unnamed_0 日期 时间 序号 datum")
# In a wide table, “Choice” may well be a dimension.
_KNOWN_NAMES = frozenset(chain(*FIELD_NAMES.values(), SUMMARY_NAMES, _BOOKKEEPING_NAMES)) - set(FIELD_NAMES["choice"])
# A question such as “Status” or “Rating” is too likely to be a dimension to be taken for any other field.
_FIELDS_THAT_ARE_ASKED = ("session", "run", "rater", "reason", "subject")


@dataclass(frozen=True)
class DimensionColumn:
    """Where a wide table has one dimension's scores, and its reasons if they have a column of their own."""

    name: str
    position: int
    reason_position: int | None


@dataclass(frozen=True)
class _Column:
    position: int
    heading: str
    questions: tuple[str, ...]  # its other names: the heading without its number, and the survey's text
    grid_rows: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return (self.heading, *self.questions, *self.grid_rows)


class Layout:
    """A table is long where it has a column for dimensions, and otherwise wide.

    Each step takes its columns out of those that are open, so that no column is read as two things.
    """

    def __init__(self, header: Row, request: Request, tool: SurveyTool | None = None, questions: Row = ()) -> None:
        self.fields: dict[str, int] = {}  # positions
        self.dimensions: list[DimensionColumn] = []
        self.left_out: dict[int, Outcome] = {}
        self.repeated: list[str] = []  # names that two columns have, where it matters which is meant
        self._request = request
        self._tool = tool
        self._columns = [_column(position, header, questions) for position in range(len(header))]
        self._open = {column.position: column for column in self._columns}
        self._take_the_users_choices()
        self.rubric = max(request.rubrics, key=self._count_dimensions, default=None)
        self._take_the_tools_own()
        self.is_long = self._has("dimension") and self._has("score")
        if not self.is_long:
            self._take_dimensions()
        self._take_fields()
        self.unknown = [position for position, column in self._open.items() if _is_unknown(column.heading)]
        self.left_out |= dict.fromkeys(self._open, NOT_A_RATING)

    @property
    def names(self) -> list[str]:
        """All by which the user may call a column."""
        return [name for column in self._columns for name in column.names]

    @property
    def lacking(self) -> list[str]:
        """The roles without which the table cannot be read, apart from the rater."""
        lacking = [] if "session" in self.fields else ["session"]
        if not self.is_long and not self.dimensions:
            lacking += [role for role in ("dimension", "score") if role not in self.fields]
        return lacking

    def _take_the_users_choices(self) -> None:
        choices = self._request.columns
        for role, name in choices.named.items():
            exact = [column for column in self._open.values() if column.heading == name]
            alike = [column for column in self._open.values() if choices.find(column.names, role, ())]
            self._take_field(role, exact or alike)
        for column in list(self._open.values()):
            if any(map(choices.is_ignored, filter(None, column.names))):
                self._leave_out(column, IGNORED)

    def _take_the_tools_own(self) -> None:
        tool = self._tool
        if tool is None:
            return
        if not self._request.rater and not self._has("rater"):
            self._take_field("rater", self._headed(tool.respondent))
        for name in tool.own_columns:
            # The tool's own comes first, and a question may have the same heading.
            if first := self._headed((name,))[:1]:
                self._leave_out(first[0], TOOLS_OWN)
        record = tool.record_position([column.heading for column in self._columns])
        for column in list(self._open.values()):
            is_its_id = column.position == record and _is_unknown(column.heading)
            fits = tool.own_pattern and re.fullmatch(tool.own_pattern, column.heading, re.IGNORECASE)
            if (is_its_id or fits) and not (self.rubric and self.rubric.find(column.heading)):
                self._leave_out(column, TOOLS_OWN)

    def _take_dimensions(self) -> None:
        if "score" in self.fields:  # the user's one column of scores
            column = self._columns[self.fields.pop("score")]
            name = self._name_in(self.rubric, column) if self.rubric else ""
            self.dimensions = [DimensionColumn(name or column.heading, column.position, None)]
            return
        # Such a table is a long one that lacks a column, and no wide one.
        if self._has("dimension") or (self.rubric is None and self._has("score")):
            return
        reasons = self._reason_positions()
        names = self._dimension_names(set(reasons.values()))
        self.repeated += [name for name, count in Counter(names.values()).items() if count > 1]
        for position, name in names.items():
            self.dimensions.append(DimensionColumn(name, position, reasons.get(position)))
            self._open.pop(position)
            self._open.pop(reasons.get(position, -1), None)

    def _dimension_names(self, reasons: set[int]) -> dict[int, str]:
        """By position. With no rubric, every heading that means nothing else is a dimension."""
        candidates = [column for column in self._open.values() if column.position not in reasons]
        if self.rubric:
            named = {column.position: self._name_in(self.rubric, column) for column in candidates}
            return {position: name for position, name in named.items() if name}
        asked = {column.position for role in _FIELDS_THAT_ARE_ASKED for column in self._candidates(role)}
        candidates = [column for column in candidates if _is_unknown(column.heading) and column.position not in asked]
        return self._own_names(candidates)

    def _own_names(self, dimensions: Sequence[_Column]) -> dict[int, str]:
        """Their headings, but without the number that a tool gives each, which would change as a form is edited."""
        if self._tool and self._tool.numbers_questions:
            short = {one.position: (*one.grid_rows, *one.questions, one.heading)[0] for one in dimensions}
            if len(set(map(name_key, short.values()))) == len(short):
                return short
        return {column.position: column.heading for column in dimensions}

    def _name_in(self, rubric: Rubric, column: _Column) -> str:
        """Empty where the column is no dimension of the rubric."""
        if rubric.find(column.heading):
            return column.heading
        if not _is_unknown(column.heading):
            return ""
        for name in column.names:
            if dimension := rubric.find(name):
                return dimension.id
            if stated := _stated_by(rubric, name):
                return stated
        return ""

    def _count_dimensions(self, rubric: Rubric) -> int:
        return sum(bool(self._name_in(rubric, column)) for column in self._open.values())

    def _reason_positions(self) -> dict[int, int]:
        """From the position of a column such as “client_01” to that of its “client_01 reason”."""
        by_key: dict[str, int] = {}
        for column in self._open.values():
            for name in column.names:
                by_key.setdefault(name_key(name), column.position)
        reasons = {}
        for column in self._columns:
            for key in filter(None, map(name_key, reversed(column.names))):
                for word in columns.REASON:
                    if by_key.get(key + word, column.position) != column.position:
                        reasons[column.position] = by_key[key + word]
        return reasons

    def _take_fields(self) -> None:
        for role in FIELD_NAMES:
            if self.is_long or not self.dimensions or role not in ("dimension", "score", "choice"):
                self._take_field(role, self._candidates(role))

    def _has(self, role: str) -> bool:
        return role in self.fields or bool(self._candidates(role))

    def _candidates(self, role: str) -> list[_Column]:
        """The open columns with the likeliest of the role's usual names, unless the user has spoken."""
        if role in self.fields or role in self._request.columns.named:
            return []
        if headed := self._headed(FIELD_NAMES[role]):
            return headed
        if role not in _FIELDS_THAT_ARE_ASKED:
            return []
        for name in FIELD_NAMES[role]:
            if asked := [column for column in self._open.values() if name in map(name_key, column.questions)]:
                return asked
        return []

    def _headed(self, names: columns.Names) -> list[_Column]:
        heading = columns.find((column.heading for column in self._open.values()), names)
        return [column for column in self._open.values() if heading and name_key(column.heading) == name_key(heading)]

    def _take_field(self, role: str, candidates: Sequence[_Column]) -> None:
        if len(candidates) > 1:
            self.repeated.append(candidates[-1].heading)
        if candidates:
            self.fields[role] = self._open.pop(candidates[0].position).position

    def _leave_out(self, column: _Column, outcome: Outcome) -> None:
        self.left_out[self._open.pop(column.position).position] = outcome


def _column(position: int, header: Row, questions: Row) -> _Column:
    heading = header[position]
    question = questions[position] if position < len(questions) else ""
    texts = [survey_tools.without_number(heading), question, survey_tools.without_number(question)]
    others = tuple(text for text in dict.fromkeys(texts) if text and text != heading)
    return _Column(position, heading, others, grid_rows=tuple(filter(None, map(survey_tools.grid_row, texts))))


def _is_unknown(heading: str) -> bool:
    return bool(heading) and name_key(heading) not in _KNOWN_NAMES


def _stated_by(rubric: Rubric, question: str) -> str:
    """The id of the one dimension that has this text as its statement."""
    key = name_key(question)
    ids = [one.id for one in rubric.dimensions if key and key in map(name_key, one.statement.values())]
    return ids[0] if len(ids) == 1 else ""
