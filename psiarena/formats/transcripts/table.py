"""Transcripts in a table, with a row for each utterance or exchange, or a whole conversation in a cell."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from pathlib import Path

from psiarena.formats.files import columns
from psiarena.formats.files.account import IGNORED, Unit
from psiarena.formats.files.tables import NoHeader, Row, Table, cell_at, check_id, read_tables
from psiarena.formats.transcripts import branches, outcomes, pairs, table_columns
from psiarena.formats.transcripts.draft import Draft, Entry, no_speakers, place
from psiarena.formats.transcripts.grouping import complete_groups
from psiarena.formats.transcripts.logs.conversations import ConversationReader
from psiarena.formats.transcripts.ordering import Ordering
from psiarena.formats.transcripts.reading import FileReading
from psiarena.formats.transcripts.table_sessions import session_of_each
from psiarena.language import _
from psiarena.text import name_key

_NumberedRow = tuple[int, Row]


def read(path: Path, reading: FileReading) -> Iterator[Draft]:
    tables = _tables(path, reading)
    for table in tables:
        reading.see_columns(dict.fromkeys(table.header, ""))
    reading.options.columns.check(list(reading.columns))
    for table in tables:
        drafts = to_drafts(table, path, reading)
        first_two = list(islice(drafts, 2))
        if len(tables) > 1 and len(first_two) == 1 and not first_two[0].name:  # a sheet for each session
            first_two[0].name = table.sheet
        yield from first_two
        yield from drafts


def _tables(path: Path, reading: FileReading) -> list[Table]:
    """A title such as “Client | K7 | Therapist | Wu” looks like a header of exchanges, so those are tried second."""
    expected = _("It needs “speaker” and “text” columns, or a “conversation” column; “session” is optional.")
    options = reading.options
    for is_header in (table_columns.is_header, table_columns.is_header_of_exchanges):
        try:
            return read_tables(
                path, options.encoding, partial(is_header, choices=options.columns), expected, reading.account
            )
        except NoHeader as error:
            refusal = error
    if refusal.likeliest is None:
        raise refusal
    raise table_columns.unknown_columns(refusal.likeliest, path, reading)


def to_drafts(table: Table, path: Path, reading: FileReading) -> Iterator[Draft]:
    reader = _TableReader(table, table_columns.find_positions(table, path, reading), reading)
    reading.account.count(outcomes.FACT, Unit.ROW, len(table.title.splitlines()))
    for draft in reader.drafts():
        draft.add_non_speech("title", table.title)
        yield draft


class _TableReader:
    def __init__(self, table: Table, positions: table_columns.Positions, reading: FileReading) -> None:
        self._table = table
        self._positions = positions
        self._reading = reading
        self._choices = reading.options.columns
        self._speech = positions.speech
        self._roles = positions.roles
        subject = reading.options.subject_field
        self._subject = columns.find(table.header, (name_key(subject),)) if subject else None
        reading.see_columns({heading: self._roles.get(at, "") for at, heading in enumerate(table.header)})

    def drafts(self) -> Iterator[Draft]:
        positions = self._positions
        if positions.speaker is None and not positions.halves:
            yield from self._conversation_drafts()
        elif positions.halves and positions.session is None and positions.order is None:
            for row in self._table.rows():  # nothing says that these exchanges belong together
                yield from self._session_drafts("", [row])
        else:
            for name, rows in complete_groups(self._runs_of_rows(), self._last_rows()):
                yield from self._session_drafts(name, rows)

    def _last_rows(self) -> dict[str, int]:
        if self._positions.session is None or self._table.merged:
            return {}
        if self._reading.earlier:
            return self._reading.earlier.last_rows
        self._reading.last_rows = table_columns.last_rows(self._table, self._positions.run, self._positions.session)
        return self._reading.last_rows

    def _runs_of_rows(self) -> Iterator[tuple[int, str, list[_NumberedRow]]]:
        run, session = self._positions.run, self._positions.session
        rows = map(self._with_merged_cells, self._table.rows()) if self._table.merged else self._table.rows()
        name = ""
        for ids, group in groupby(rows, key=lambda row: (cell_at(row[1], run), cell_at(row[1], session))):
            # An empty cell means that the id was filled in only once.
            name = columns.session_name(*ids) or name
            own = list(group)
            yield own[0][0], name, own

    def _with_merged_cells(self, numbered: _NumberedRow) -> _NumberedRow:
        """A merged cell covers its rows, but speech is said only once."""
        number, row = numbered
        covering = self._table.merged.get(number, {})
        return number, [cell if at in self._speech else cell or covering.get(at, "") for at, cell in enumerate(row)]

    def _session_drafts(self, name: str, numbered_rows: Sequence[_NumberedRow]) -> Iterator[Draft]:
        entries, rows = self._entries(numbered_rows)
        if not entries:
            return
        with self._table.at(entries[0].number):
            check_id(cell_at(rows[0], self._positions.session))
        found = session_of_each(entries, rows, self._free_positions()) if self._positions.session is None else None
        if found is None:
            yield self._draft(name, entries, rows)
            return
        position, names = found
        self._reading.see_columns({self._table.header[position]: "session"})
        members: dict[str, list[int]] = {}
        for index, own_name in enumerate(names):
            members.setdefault(own_name, []).append(index)
        for own_name, indexes in members.items():
            self._reading.account.note(
                outcomes.NEW_SESSION, Unit.ROW, place(Unit.ROW, entries[indexes[0]].number), own_name
            )
            # A slash would make a run of the title's beginning.
            yield self._draft(own_name.replace("/", "-"), [entries[i] for i in indexes], [rows[i] for i in indexes])

    def _free_positions(self) -> list[int]:
        header = self._table.header
        return [at for at, heading in enumerate(header) if at not in self._roles and self._choices.is_free(heading)]

    def _entries(self, numbered_rows: Sequence[_NumberedRow]) -> tuple[list[Entry], list[Row]]:
        """The rows that hold speech, as entries and as they are."""
        positions = self._positions
        is_plain = positions.start is None and positions.end is None and positions.order is None
        entries, rows = [], []
        for number, row in numbered_rows:
            if positions.text is None or positions.speaker is None:
                entry = pairs.as_entry(self._halves(row), number)
            else:
                entry = Entry(row[positions.speaker], row[positions.text], "", "", "", number)
            if not entry.text.strip():
                self._reading.account.note(outcomes.NO_TEXT, Unit.ROW, place(Unit.ROW, number), " ".join(row))
                continue
            if not entry.label:
                raise self._table.error(number, _("The speaker is missing."), _("Fill it in."))
            if not is_plain:
                start, end, order = (cell_at(row, at) for at in (positions.start, positions.end, positions.order))
                entry = Entry(entry.label, entry.text, start, end, order, number)
            entries.append(entry)
            rows.append(row)
        return entries, rows

    def _halves(self, row: Row) -> list[tuple[str, str]]:
        return [(label, row[position]) for position, label in self._positions.halves]

    def _draft(self, name: str, entries: list[Entry], rows: Sequence[Row]) -> Draft:
        positions, header = self._positions, self._table.header
        draft = self._draft_with_facts(name, rows)
        exchanges = {
            entry.number: self._halves(row) for entry, row in zip(entries, rows, strict=True) if positions.halves
        }
        if positions.parent is not None:
            nodes = [
                branches.Node(cell_at(row, positions.message_id), row[positions.parent], entry.label, entry.text)
                for entry, row in zip(entries, rows, strict=True)
            ]
            entries = branches.without_other_branches(entries, nodes, draft.account, Unit.ROW)
        time_heading = cell_at(header, positions.start)
        ordering = Ordering(
            draft.account,
            Unit.ROW,
            order=cell_at(header, positions.order),
            time=time_heading,
            is_chosen="order" in self._choices.named and positions.order is not None,
        )
        entries = ordering.spoken(entries)
        if exchanges:
            draft.add_entries(pairs.expanded(entries, exchanges), Unit.CELL, time_heading)
        else:
            draft.add_entries(entries, Unit.ROW, time_heading)
        return draft

    def _conversation_drafts(self) -> Iterator[Draft]:
        positions = self._positions
        conversations = ConversationReader(self._reading, within_cell=True)
        for number, row in self._table.rows():
            name = columns.session_name(cell_at(row, positions.run), cell_at(row, positions.session))
            draft = self._draft_with_facts(name, [row])
            with self._table.at(number):
                check_id(cell_at(row, positions.session))
                conversations.add_conversation(draft, cell_at(row, positions.text))
                if not draft.lines:
                    raise no_speakers()
            yield draft

    def _draft_with_facts(self, name: str, rows: Sequence[Row]) -> Draft:
        """A session whose facts are the unused columns that have one value throughout, or only in its first row."""
        draft = Draft(name)
        for position, heading in enumerate(self._table.header):
            if position in self._roles and heading != self._subject:
                continue
            values = [row[position] for row in rows]
            filled = [value for value in values if value]
            is_constant = heading and values[0] and (len(filled) == 1 or len(set(values)) == 1)
            if is_constant and not self._choices.is_ignored(heading):
                draft.facts[heading] = values[0]
                draft.account.count(outcomes.FACT, Unit.CELL, len(filled))
            elif filled:
                outcome = IGNORED if self._choices.is_ignored(heading) else outcomes.DETAIL
                draft.note_column(outcome, Unit.CELL, heading, filled)
        if subject_heading := columns.find(filter(self._choices.is_free, draft.facts), columns.SUBJECT):
            draft.subject = draft.facts.pop(subject_heading)
        return draft
