"""Ratings in a table: long, with a row for each score, or wide, with a column for each dimension."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice

from psiarena.formats.files import cells, columns, tables
from psiarena.formats.files.limits import collector_paused
from psiarena.formats.files.tables import Row
from psiarena.formats.files.text import parse_json, read_json, read_text, reading, unknown_suffix
from psiarena.formats.ratings import label_studio, sources, survey_tools
from psiarena.formats.ratings.column_checks import ColumnChecks
from psiarena.formats.ratings.layout import Layout
from psiarena.formats.ratings.report import ColumnUse, Report, Request
from psiarena.formats.ratings.row import RatingRow
from psiarena.formats.ratings.sources import Source
from psiarena.formats.ratings.table_reader import TableReader
from psiarena.language import _
from psiarena.text import name_key

SUFFIXES = (*tables.SUFFIXES, ".sav", ".json", ".jsonl")
_ROWS_SEARCHED_FOR_EXAMPLES = 50


def read_ratings(request: Request, report: Report | None = None) -> list[RatingRow]:
    """Every rating in a table or a Label Studio export."""
    report = report or Report()
    path = request.path
    with reading(path), collector_paused():
        suffix = path.suffix.lower()
        if suffix in (".json", ".jsonl"):
            ratings = _read_json(request, report)
        elif suffix == ".sav":
            ratings = _read_sources([sources.from_spss(path, request.encoding, report.account)], request, report)
        elif suffix in (*tables.SUFFIXES, ".txt"):  # Excel saves Unicode text as .txt
            ratings = _read_sources(_find_tables(request, report), request, report)
        else:
            raise unknown_suffix(SUFFIXES)
        if not ratings:
            raise sources.no_ratings()
        return ratings


def _read_json(request: Request, report: Report) -> list[RatingRow]:
    if request.path.suffix.lower() == ".json":
        document = read_json(request.path, request.encoding)
    else:
        lines = enumerate(read_text(request.path, request.encoding).split("\n"), 1)
        document = [parse_json(line, number) for number, line in lines if line.strip()]
    if sources.is_flat(document):
        return _read_sources([sources.from_records(document)], request, report)
    return label_studio.ratings(document, request, report)


def _find_tables(request: Request, report: Report) -> list[Source]:
    """Failing any with the columns that are needed, the likeliest, so that it is refused for what it lacks."""

    def is_header(row: Row) -> bool:
        tool = survey_tools.tool_that_wrote(row)
        # Its questions, which may be what names the columns, are in the row below.
        return bool(tool and tool.has_question_row) or not Layout(row, request, tool).lacking

    expected = _("It needs “session”, “dimension” and “score”, or “session” and a column for each dimension.")
    try:
        found = tables.read_tables(request.path, request.encoding, is_header, expected, report.account)
    except tables.NoHeader as error:
        if error.likeliest is None:
            raise
        found = [error.likeliest]
    return [sources.from_table(table, report.account) for table in found]


def _read_sources(found: Sequence[Source], request: Request, report: Report) -> list[RatingRow]:
    layouts = [Layout(source.table.header, request, source.tool, source.questions) for source in found]
    found = [_with_columns_reported(source, layout, report) for source, layout in zip(found, layouts, strict=True)]
    if absent := request.columns.absent_from(name for layout in layouts for name in layout.names):
        seen = [column.heading for column in report.columns]
        raise columns.UnknownColumns(_("There is no column or key “{name}”.", name=absent[0]), seen)
    ratings: list[RatingRow] = []
    for source, layout in zip(found, layouts, strict=True):
        report.tool = report.tool or source.tool
        checks = ColumnChecks(source.table.header, layout, request, report.columns)
        checks.before_reading()
        reader = TableReader(source, layout, request.rater, report)
        ratings += reader.ratings()
        checks.after_reading(reader.cells)
    return ratings


def _with_columns_reported(source: Source, layout: Layout, report: Report) -> Source:
    """The source again, since looking for examples uses up its first rows."""
    top = list(islice(source.table.body, _ROWS_SEARCHED_FOR_EXAMPLES))
    uses = {position: (role, "") for role, position in layout.fields.items()}
    for dimension in layout.dimensions:
        uses[dimension.position] = ("score", dimension.name)
        if dimension.reason_position is not None:
            uses[dimension.reason_position] = ("reason", dimension.name)
    known = {column.heading for column in report.columns}  # from earlier sheets
    for position, heading in enumerate(source.table.header):
        if heading and heading not in known:
            examples = (cells.from_cell(row[position]) for row in top if position < len(row))
            role, name = uses.get(position, ("", ""))
            column = ColumnUse(
                heading=heading,
                question=_question(source, position),
                example=next(filter(None, examples), ""),
                role=role,
                dimension=name,
                left_out=layout.left_out.get(position),
            )
            report.columns.append(column)
    return replace(source, table=replace(source.table, body=chain(top, source.table.body)))


def _question(source: Source, position: int) -> str:
    question = source.questions[position] if position < len(source.questions) else ""
    return "" if name_key(question) == name_key(source.table.header[position]) else question
