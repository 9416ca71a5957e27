"""The tables in a file of ratings, with what a survey tool or SPSS says about their columns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from psiarena.errors import UserError
from psiarena.formats.files import cells, limits
from psiarena.formats.files.account import Account, Unit
from psiarena.formats.files.json_values import as_text
from psiarena.formats.files.tables import Row, Table
from psiarena.formats.ratings import survey_tools
from psiarena.formats.ratings.report import HEADINGS, NO_ANSWER
from psiarena.formats.ratings.survey_tools import SurveyTool
from psiarena.language import _
from psiarena.text import name_key

_MOST_EMPTY_ROWS = 100


@dataclass(frozen=True)
class Source:
    table: Table
    tool: SurveyTool | None = None
    questions: Row = ()  # a text for each column, or none
    value_labels: Mapping[int, Mapping[str, str]] = field(default_factory=dict)  # by position, and then by code


def from_table(table: Table, account: Account) -> Source:
    """Takes off the further rows of headings that a survey tool puts under the header."""
    account.count(HEADINGS, Unit.ROW, len(table.title.splitlines()))
    tool = survey_tools.tool_that_wrote(table.header)
    top = _first_rows(table.body)
    filled = {index: list(map(cells.from_cell, row)) for index, row in enumerate(top) if any(map(str.strip, row))}
    headings = _further_headings(table.header, tool, filled)
    account.count(HEADINGS, Unit.ROW, len(headings))
    questions: Row = ()
    for index in headings:
        if survey_tools.is_import_ids(filled[index]):
            tool = survey_tools.QUALTRICS
        else:
            questions = filled[index]
    skipped = max(headings, default=-1) + 1
    rest = replace(table, first_row=table.first_row + skipped, body=chain(top[skipped:], table.body))
    return Source(rest, tool, questions)


def _first_rows(rows: Iterator[Row]) -> list[Row]:
    """Up to and with the second that is not empty."""
    taken = []
    filled = 0
    for row in islice(rows, _MOST_EMPTY_ROWS):
        taken.append(row)
        filled += any(map(str.strip, row))
        if filled == 2:
            break
    return taken


def _further_headings(header: Row, tool: SurveyTool | None, rows: Mapping[int, Row]) -> list[int]:
    """The indexes of those among these first rows that are no responses."""
    for index, row in rows.items():
        if survey_tools.is_import_ids(row):
            return [earlier for earlier in rows if earlier <= index]
    if rows and tool and tool.has_question_row and survey_tools.is_question_row(header, rows[min(rows)]):
        return [min(rows)]
    return []


def is_flat(document: object) -> bool:
    """Whether parsed JSON is a list of records that is a table in all but name."""
    if not isinstance(document, list) or not document:
        return False
    return all(
        isinstance(record, dict) and "annotations" not in record and "annotation_id" not in record
        for record in document
    )


def from_records(records: Sequence[Mapping[str, object]]) -> Source:
    header = list(dict.fromkeys(key for record in records for key in record))
    if not any(header):
        raise no_ratings()
    rows = ([as_text(record.get(key)) for key in header] for record in records)
    return Source(Table(sheet="", title="", header=header, first_row=1, body=rows))


def no_ratings() -> UserError:
    return UserError(_("The file holds no ratings."), _("Check that it is the right file."))


def from_spss(path: Path, encoding: str | None, account: Account) -> Source:
    """Its rows are numbered as SPSS numbers its cases."""
    values, about = _read_spss(path, encoding)
    questions = [label or "" for label in about.column_labels]
    header = []
    texts = []
    for name, question in zip(about.column_names, questions, strict=True):
        # Where the name is only the label as SPSS must spell it, the label is the better heading.
        header.append(question if name_key(question) == name_key(name) else name)
        texts.append(_spss_texts(name, values[name], about.missing_ranges.get(name, []), account))
    value_labels = {
        position: {_spss_text(code): label.strip() for code, label in about.variable_value_labels[name].items()}
        for position, name in enumerate(about.column_names)
        if name in about.variable_value_labels
    }
    table = Table(sheet="", title="", header=header, first_row=1, body=zip(*texts, strict=True))
    return Source(table, survey_tools.tool_that_wrote(header), questions, value_labels)


def _read_spss(path: Path, encoding: str | None) -> tuple[Any, Any]:
    try:
        import pyreadstat
    except ImportError:
        raise UserError(
            _("Reading SPSS files needs an extra package."), _('Install it with: pip install "psiarena[spss]"')
        ) from None

    limits.check_size(path)
    try:
        values, about = pyreadstat.read_sav(path, output_format="dict", user_missing=True, encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise UserError(
            _("The file is damaged, or is not an SPSS file ({cause}).", cause=error),
            _("Open it in SPSS and save it again, with no password."),
        ) from None
    return values, about


def _spss_texts(name: str, values: Sequence[Any], missing: Sequence[Mapping[str, Any]], account: Account) -> list[str]:
    texts = []
    for number, value in enumerate(values, 1):
        text = _spss_text(value)
        if text and any(span["lo"] <= value <= span["hi"] for span in missing):
            account.note(NO_ANSWER, Unit.CELL, _("row {row}, column “{name}”", row=number, name=name), text)
            text = ""
        texts.append(text)
    return texts


def _spss_text(value: object) -> str:
    if value is None or value != value:  # NaN is SPSS's own missing value
        return ""
    if isinstance(value, float):
        # A number holds 15 digits, so a longer id has been rounded, and is to be refused as it is from Excel.
        return f"{value:.14E}" if abs(value) >= 1e15 else as_text(float(value))
    return str(value)
