"""A workbook as it comes back. Columns are found by their headings, and a score belongs to the dimension beside it."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from datetime import UTC
from pathlib import Path
from typing import Any, NamedTuple

from psiarena.errors import UserError
from psiarena.formats.files import cells, limits
from psiarena.formats.files.tables import at_row
from psiarena.formats.files.text import office_file, reading
from psiarena.formats.ratings import workbook_layout as layout
from psiarena.formats.ratings.workbook_layout import Column
from psiarena.language import LANGUAGES, _, speaking
from psiarena.records import FLAG_CATEGORIES, Answer, Item
from psiarena.rubric import Dimension, Rubric
from psiarena.text import cited_turns, name_key

_ROW_KEY = re.compile(r"(?P<uid>\d{1,19})(?:#(?P<utterance>\d{1,9}))? (?P<dimension>\S.*)")
_CODE_LABEL = re.compile(r"\[(?P<dimension>[^\n]+) #(?P<utterance>\d{1,9})\]$")
_SHEET_KEY = re.compile(rf"({layout.STUDY_KEY}|{layout.SESSION_KEY})(\d{{1,19}})")
_FILLED_IN = (Column.FLAG, Column.SCORE, Column.REASON)
_NEEDED = (*_FILLED_IN, Column.TURN, Column.TEXT, Column.NAME)

_Cells = dict[int, str]  # those of a row that are not empty, by column


class FilledAnswer(NamedTuple):
    earlier_uid: int  # of the answer that the cell started from, or 0
    answer: Answer


class FilledFlag(NamedTuple):
    turn: int  # 0 where it stands beside no turn
    category: str
    note: str


@dataclass(frozen=True)
class FilledPage:
    """One session's sheet."""

    assignment: int
    answers: dict[Item, FilledAnswer] = field(default_factory=dict)
    flags: list[FilledFlag] = field(default_factory=list)
    skipped: bool = False
    turn_beside: dict[int, int] = field(default_factory=dict)  # the turn in each code's row, by the code's utterance


@dataclass(frozen=True)
class FilledWorkbook:
    study_id: str
    saved: int  # seconds since 1970, by the clock of the machine that saved it
    pages: list[FilledPage]
    untaken: list[str]  # filled cells that hold no answer, such as "3!J5"


class _Key(NamedTuple):
    kind: str
    id: str
    column: int


@dataclass(frozen=True)
class _Sheet:
    title: str
    rows: dict[int, _Cells]  # by their number, without the empty ones
    uncomputed: set[tuple[int, int]]  # the row and column of each formula that was saved without its result

    def key(self) -> _Key | None:
        for row in self.rows.values():
            for column, text in row.items():
                if match := _SHEET_KEY.fullmatch(text):
                    return _Key(match[1], match[2], column)
        return None

    def header_row(self) -> int | None:
        for number, row in self.rows.items():
            if all(_columns_headed(row, column) for column in (Column.NAME, Column.SCORE, Column.FLAG)):
                return number
        return None

    def is_like_a_session(self) -> bool:
        return self.title.isdecimal() or self.header_row() is not None

    def addresses(self, is_wanted: Callable[[int, int], bool]) -> list[str]:
        from openpyxl.utils import get_column_letter

        return [
            f"{self.title}!{get_column_letter(column + 1)}{number}"
            for number, row in self.rows.items()
            for column in row
            if is_wanted(number, column)
        ]

    def rearranged(self) -> UserError:
        return UserError(
            _("Rows or columns of sheet {sheet} have been moved.", sheet=self.title),
            _("Undo that, or copy the scores into a fresh workbook."),
        )


def _columns_headed(row: _Cells, column: Column) -> list[int]:
    return [position for position, text in row.items() if text in layout.HEADINGS[column].values()]


class _SessionSheet:
    """A session's sheet with its columns put back in their places."""

    def __init__(self, sheet: _Sheet, key: _Key) -> None:
        header_row = sheet.header_row()
        if header_row is None:
            raise UserError(
                _("Sheet {sheet} has lost its row of headings.", sheet=sheet.title),
                _("Undo that, or copy the scores into a fresh workbook."),
            )
        self.sheet = sheet
        self.positions = {Column.KEY: key.column}
        for column in layout.HEADINGS:
            found = _columns_headed(sheet.rows[header_row], column)
            if len(found) > 1 or (column in _NEEDED and not found):
                raise sheet.rearranged()
            if found:
                self.positions[column] = found[0]
        # The speakers' column has no heading.
        between = range(self.positions[Column.TURN] + 1, self.positions[Column.TEXT])
        if between:
            self.positions[Column.SPEAKER] = max(between, key=lambda at: sum(at in row for row in sheet.rows.values()))
        # The row of headings stays, without them: after a sort, it may hold a hidden key.
        self.rows = {
            number: {column: row.get(self.positions.get(column, -1), "") for column in Column}
            for number, row in sheet.rows.items()
        }
        self.rows[header_row].update(dict.fromkeys(layout.HEADINGS, ""))

    def has_entries(self) -> bool:
        return any(row[column] for row in self.rows.values() for column in _FILLED_IN) or bool(self.strays())

    def strays(self) -> list[str]:
        known = set(self.positions.values())
        return self.sheet.addresses(lambda _row, column: column not in known)

    def earlier_uids(self) -> dict[Item, int]:
        matches = (_ROW_KEY.fullmatch(row[Column.KEY]) for row in self.rows.values())
        return {_item_in(match): int(match["uid"]) for match in matches if match}


def _item_in(match: re.Match[str]) -> Item:
    return Item(match["dimension"], int(match["utterance"] or 0))


def _only_dimension_by_text(rubric: Rubric, *texts: Callable[[Dimension], str]) -> dict[str, Item]:
    """The whole session's dimensions by a text that is written for them, in any language. One that several share is left out."""
    ids = defaultdict(set)
    for language in LANGUAGES:
        with speaking(language):
            for dimension in rubric.session_dimensions:
                for text in texts:
                    ids[name_key(text(dimension))].add(Item(dimension.id))
    return {text: found.pop() for text, found in ids.items() if text and len(found) == 1}


class _PageReader:
    """Reads the sheets of one rubric."""

    def __init__(self, rubric: Rubric) -> None:
        self._rubric = rubric
        self._by_label = _only_dimension_by_text(
            rubric, lambda one: layout.label(rubric, one), lambda one: layout.description(rubric, one)
        )
        self._by_anchors = _only_dimension_by_text(rubric, layout.anchors_text)

    def read(self, sheet: _SessionSheet, assignment: int) -> FilledPage:
        items = self._item_of_each_row(sheet)
        earlier = sheet.earlier_uids()
        answers: dict[Item, FilledAnswer] = {}
        flags = []
        skipped = False
        for number, row in sheet.rows.items():
            with at_row(sheet.sheet.title, number):
                _refuse_uncomputed(sheet, number)
                if row[Column.TEXT] in layout.SKIP_PROMPT.values() and not row[Column.TURN]:
                    skipped = bool(row[Column.FLAG])
                elif row[Column.FLAG]:
                    flags.append(_read_flag(row))
                if row[Column.SCORE] or row[Column.REASON]:
                    item = items.get(number)
                    if item is None or item in answers:
                        raise UserError(
                            _("This score stands beside no dimension."), _("Move it to its dimension's row.")
                        )
                    answers[item] = FilledAnswer(earlier.get(item, 0), self._answer(row, item.dimension))
        return FilledPage(assignment, answers, flags, skipped, _turns_beside(sheet, items))

    def _labelled(self, label: str) -> Item | None:
        code = _CODE_LABEL.search(label.rpartition("\n")[2])
        if code and code["dimension"] in self._rubric.by_id:
            return _item_in(code)
        return self._by_label.get(name_key(label))

    def _item_of_each_row(self, sheet: _SessionSheet) -> dict[int, Item]:
        """What the clinician saw decides. The hidden key stands in for it only on a sheet where the two never differ."""
        shown, hidden = {}, {}
        for number, row in sheet.rows.items():
            by_label = self._labelled(row[Column.NAME])
            by_anchors = self._by_anchors.get(name_key(row[Column.ANCHORS]))
            if by_label and by_anchors and by_label != by_anchors and not by_label.utterance:
                raise sheet.sheet.rearranged()
            if seen := by_label or by_anchors:
                shown[number] = seen
            key = _ROW_KEY.fullmatch(row[Column.KEY])
            if key and key["dimension"] in self._rubric.by_id and row[Column.NAME]:
                hidden[number] = _item_in(key)
        if shown.items() <= hidden.items():
            return hidden
        return shown

    def _answer(self, row: Mapping[Column, str], dimension: str) -> Answer:
        if not row[Column.SCORE]:
            raise UserError(_("There is a reason but no score."), _("Add the score, or clear the reason."))
        score = self._rubric.by_id[dimension].read(row[Column.SCORE])
        return replace(score, reason=row[Column.REASON], evidence=cited_turns(row[Column.REASON]))


def _turns_beside(sheet: _SessionSheet, items: Mapping[int, Item]) -> dict[int, int]:
    turns = [(item.utterance, sheet.rows[number][Column.TURN]) for number, item in items.items()]
    return {utterance: int(turn) for utterance, turn in turns if utterance and turn.isdecimal()}


def _refuse_uncomputed(sheet: _SessionSheet, number: int) -> None:
    if any((number, sheet.positions[column]) in sheet.sheet.uncomputed for column in _FILLED_IN):
        raise UserError(
            _("A cell holds a formula that was saved without its result."),
            _("Open the file in Excel and save it again."),
        )


def _read_flag(row: Mapping[Column, str]) -> FilledFlag:
    """A category may be named in either language. Any other text is kept as a note, since a flag must never be lost."""
    turn = int(row[Column.TURN]) if row[Column.TURN].isdecimal() else 0
    for language in LANGUAGES:
        with speaking(language):
            for category, name in FLAG_CATEGORIES.items():
                if _(name).casefold() == row[Column.FLAG].casefold():
                    return FilledFlag(turn, category, note="")
    return FilledFlag(turn, "other", note=row[Column.FLAG])


def read_workbook(path: Path, rubrics: Mapping[int, Rubric]) -> FilledWorkbook:
    """`rubrics` is by assignment. The page of any other assignment comes back empty."""
    with reading(path):
        sheets, saved = _read_sheets(path)
        book = FilledWorkbook(_study_id(sheets), saved, pages=[], untaken=[])
        distinct = {rubric.version: rubric for rubric in rubrics.values()}
        readers = {version: _PageReader(rubric) for version, rubric in distinct.items()}
        for sheet in sheets:
            key = sheet.key()
            if key is None or key.kind == layout.STUDY_KEY:
                book.untaken.extend(_entries_outside_sessions(sheet, key))
            elif rubric := rubrics.get(int(key.id)):
                session = _SessionSheet(sheet, key)
                book.pages.append(readers[rubric.version].read(session, int(key.id)))
                book.untaken.extend(session.strays())
            else:
                book.pages.append(FilledPage(int(key.id)))
        if len({page.assignment for page in book.pages}) < len(book.pages):
            raise UserError(_("One session has two sheets."), _("Delete the copy."))
        return book


def _entries_outside_sessions(sheet: _Sheet, key: _Key | None) -> list[str]:
    if key:  # the guide, whose own text is in the column with the longest cell
        _length, own = max((len(text), column) for row in sheet.rows.values() for column, text in row.items())
        return sheet.addresses(lambda _row, column: column not in (own, key.column))
    if sheet.is_like_a_session():
        raise sheet.rearranged()
    return sheet.addresses(lambda _row, _column: True)


def _study_id(sheets: Sequence[_Sheet]) -> str:
    for sheet in sheets:
        key = sheet.key()
        if key and key.kind == layout.STUDY_KEY:
            return key.id
    raise UserError(
        _("It is not a workbook that `psiarena pack` wrote, or its first sheet is gone."),
        _("Load other tables with `psiarena import-ratings`."),
    )


def holds_entries(path: Path) -> bool:
    """Whether the file is a handed-out workbook, of any study, in which something has or may have been filled in."""
    try:
        if not _has_our_keys(path):
            return False
        sheets, _saved = _read_sheets(path)
    except UserError:
        return False
    try:
        for sheet in sheets:
            key = sheet.key()
            if key and key.kind == layout.SESSION_KEY:
                if _SessionSheet(sheet, key).has_entries():
                    return True
            elif _entries_outside_sessions(sheet, key):
                return True
    except UserError:
        return True
    return False


def _has_our_keys(path: Path) -> bool:
    """Looks at the bytes, since parsing an export of a million rows would take a minute."""
    keys = (layout.STUDY_KEY.encode(), layout.SESSION_KEY.encode())
    with reading(path), office_file(path, limits.MAX_UNZIPPED_DOCUMENT_BYTES), zipfile.ZipFile(path) as archive:
        return any(key in content for content in map(archive.read, archive.namelist()) for key in keys)


def _read_sheets(path: Path) -> tuple[list[_Sheet], int]:
    """The sheets that are not empty, and when the file was saved."""
    import openpyxl

    with office_file(path, limits.MAX_UNZIPPED_DOCUMENT_BYTES), path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        # openpyxl gives either formulas or their results, and a missing result looks like an empty cell.
        with (
            closing(openpyxl.load_workbook(file, read_only=True)) as book,
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as results,
        ):
            sheets = [_read_sheet(sheet, results[sheet.title]) for sheet in book.worksheets]
            saved = int(book.properties.modified.replace(tzinfo=UTC).timestamp())
    return [sheet for sheet in sheets if sheet.rows], max(saved, 0)


def _read_sheet(sheet: Any, results: Any) -> _Sheet:
    found = {(row, column): cell for row, column, cell in _each_cell(sheet) if cell.value is not None}
    uncomputed = {place for place, cell in found.items() if cell.data_type == "f"}
    if uncomputed:
        for row, column, cell in _each_cell(results):
            # A result that is an empty text has no value either, but has the type of a text.
            if (row, column) in uncomputed and (cell.value is not None or cell.data_type == "str"):
                found[row, column] = cell
                uncomputed.remove((row, column))
    rows: dict[int, _Cells] = defaultdict(dict)
    for (row, column), cell in found.items():
        if cell.value is not None and (text := cells.from_cell(cells.from_xlsx(str(cell.value)))):
            rows[row][column] = text
    return _Sheet(sheet.title, dict(rows), uncomputed)


def _each_cell(sheet: Any) -> Iterator[tuple[int, int, Any]]:
    sheet.reset_dimensions()  # some programs record too small a range
    for number, row in zip(range(1, limits.MAX_SHEET_ROWS + 1), sheet.iter_rows(), strict=False):
        for column, cell in enumerate(row):
            yield number, column, cell
