"""One table's ratings, with an account of every cell that is not empty."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, compress, repeat

from psiarena.errors import UserError
from psiarena.formats.files import columns
from psiarena.formats.files.account import Outcome, Unit
from psiarena.formats.files.tables import Block
from psiarena.formats.ratings import report as outcomes
from psiarena.formats.ratings.layout import DimensionColumn, Layout
from psiarena.formats.ratings.report import Report
from psiarena.formats.ratings.row import RatingRow
from psiarena.formats.ratings.score_text import is_nominal_answer, split_label
from psiarena.formats.ratings.sources import Source
from psiarena.formats.ratings.table_fields import FieldReader, RatingColumns
from psiarena.language import _
from psiarena.text import name_key

_IDENTIFYING = ("session", "run", "utterance", "rater", "dimension", "subject", "kind")


class TableReader:
    def __init__(self, source: Source, layout: Layout, rater: str | None, report: Report) -> None:
        self._source = source
        self._table = source.table
        self._layout = layout
        self._account = report.account
        self._fields = FieldReader(source.table, layout.fields, rater)
        self._needed = [role for role in ("session", "dimension", "rater") if role != "rater" or not rater]
        self._scores = [one.position for one in layout.dimensions] or [layout.fields["score"]]
        if "choice" in layout.fields:
            self._scores.append(layout.fields["choice"])
        self._records: dict[str, Sequence[str]] = {}  # the row that a record's repeated forms belong to
        self._noted: set[int] = set()
        # The distinct cells of each column of a wide table that is, or could be, a dimension.
        self.cells: dict[int, set[str]] = defaultdict(set)

    def ratings(self) -> Iterator[RatingRow]:
        return chain.from_iterable(map(self._read, self._table.blocks()))

    def _read(self, block: Block) -> Iterator[RatingRow]:
        for step in (self._without_trials, self._decoded, self._with_inherited, self._without_unscored):
            block = step(block)
        self._count(block)
        shared = self._fields.read(block)
        if self._layout.is_long:
            return shared.rows()
        for position in (*self._scores, *self._layout.unknown):
            self.cells[position].update(block.columns[position])
        by_dimension = [_ratings_in(dimension, block, shared) for dimension in self._layout.dimensions]
        return chain.from_iterable(zip(*by_dimension, strict=True))

    def _without_trials(self, block: Block) -> Block:
        marks = self._source.tool.trials if self._source.tool else {}
        trials: set[int] = set()
        for position, outcome in self._layout.left_out.items():
            if outcome == outcomes.TOOLS_OWN and (names := marks.get(name_key(self._table.header[position]))):
                trials.update(index for index, cell in enumerate(block.columns[position]) if name_key(cell) in names)
        return self._without(block, trials, outcomes.TRIAL)

    def _decoded(self, block: Block) -> Block:
        """With value labels in place of codes, and with the survey tool's words for no answer as blanks."""
        no_answer = self._source.tool.no_answer if self._source.tool else ()
        if not no_answer and not self._source.value_labels:
            return block
        decoded = list(block.columns)
        for position, cells in enumerate(block.columns):
            labels = self._labels(position)
            decoded[position] = ["" if cell in no_answer else labels.get(cell, cell) for cell in cells]
            for number, cell in zip(block.row_numbers, cells, strict=True):
                if cell in no_answer:
                    self._account.note(outcomes.NO_ANSWER, Unit.CELL, self._place(number, position), cell)
        return Block(block.row_numbers, decoded)

    def _labels(self, position: int) -> dict[str, str]:
        """A score is its code, unless its label says another: the rater saw “0 - Never”, though its code is 1."""
        labels = dict(self._source.value_labels.get(position, {}))
        if position in self._layout.left_out:
            return {}
        if position not in self._scores or self._names_answers(position, labels):
            return labels
        scores = {code: split[0] for code, label in labels.items() if (split := split_label(label))}
        are_codes = all(score in (code, "N/A") for code, score in scores.items())
        if not are_codes and not _covers_its_range(scores, labels):
            raise UserError(
                _("The codes of “{name}” differ from the numbers in its labels.", name=self._table.header[position]),
                _("Label every code with its score, or recode the variable."),
            )
        return scores

    def _names_answers(self, position: int, labels: dict[str, str]) -> bool:
        """Whether the labels are yes, no or choices, whose codes are arbitrary."""
        rubric = self._layout.rubric
        if rubric is None or not labels:
            return False
        own = [rubric.find(column.name) for column in self._layout.dimensions if column.position == position]
        dimensions = [dimension for dimension in own or rubric.dimensions if dimension]
        return any(is_nominal_answer(label, dimension) for label in labels.values() for dimension in dimensions)

    def _with_inherited(self, block: Block) -> Block:
        """A merged cell covers its rows, and a record's session or rater holds for the forms that it repeats."""
        header = self._table.header
        instance, record = None, 0
        if tool := self._source.tool:
            instance, record = columns.find(header, tool.instance), tool.record_position(header) or 0
        if instance is None and not self._table.merged:
            return block
        positions = [self._layout.fields[role] for role in _IDENTIFYING if role in self._layout.fields]
        rows = [list(row) for row in zip(*block.columns, strict=True)]
        for number, row in zip(block.row_numbers, rows, strict=True):
            inherited = dict(self._table.merged.get(number, {}))
            if instance and row[header.index(instance)]:
                inherited |= dict(enumerate(self._records.get(row[record], ())))
            elif instance:
                self._records[row[record]] = row
            for position in positions:
                row[position] = row[position] or inherited.get(position, "")
        return Block(block.row_numbers, list(zip(*rows, strict=True))) if rows else block

    def _without_unscored(self, block: Block) -> Block:
        """Such rows are responses that were given up at once, or belong to another form."""
        fields = self._layout.fields
        needed = [block.columns[fields[role]] for role in self._needed if role in fields]
        if all(map(all, needed)):
            return block
        rows = zip(zip(*needed, strict=True), self._has_score(block), strict=True)
        unscored = {index for index, (cells, has_score) in enumerate(rows) if not has_score and not all(cells)}
        return self._without(block, unscored, outcomes.UNSCORED_ROW)

    def _has_score(self, block: Block, positions: Sequence[int] = ()) -> list[bool]:
        """For each row. A status may say N/A where the score is empty."""
        answers = [block.columns[position] for position in positions or self._scores]
        if "status" in self._layout.fields:
            answers.append(block.columns[self._layout.fields["status"]])
        return list(map(any, zip(*answers, strict=True)))

    def _without(self, block: Block, indexes: set[int], outcome: Outcome) -> Block:
        if not indexes:
            return block
        shown = sorted({*self._layout.fields.values(), *self._scores})
        for index in sorted(indexes):
            text = " ".join(filter(None, (block.columns[position][index] for position in shown)))
            self._account.note(outcome, Unit.ROW, self._place(block.row_numbers[index]), text)
        kept = [index not in indexes for index in range(len(block.row_numbers))]
        return Block(list(compress(block.row_numbers, kept)), [list(compress(cells, kept)) for cells in block.columns])

    def _count(self, block: Block) -> None:
        self._account.count(outcomes.RATED, Unit.ROW, len(block.row_numbers))
        lone_reasons = self._note_lone_reasons(block)
        for position, cells in enumerate(block.columns):
            filled = len(cells) - cells.count("") - lone_reasons.get(position, 0)
            outcome = self._layout.left_out.get(position)
            if outcome is None:
                self._account.count(
                    outcomes.SCORES if position in self._scores else outcomes.DETAILS, Unit.CELL, filled
                )
            elif filled and position not in self._noted and outcome != outcomes.TOOLS_OWN:
                # One example for each column tells more than the first few cells of one.
                self._noted.add(position)
                number, cell = next(pair for pair in zip(block.row_numbers, cells, strict=True) if pair[1])
                self._account.note(outcome, Unit.CELL, self._place(number, position), cell, filled)
            else:
                self._account.count(outcome, Unit.CELL, filled)

    def _note_lone_reasons(self, block: Block) -> dict[int, int]:
        """How many there are, by column."""
        dimensions = self._layout.dimensions
        explained = {one.reason_position: [one.position] for one in dimensions if one.reason_position is not None}
        if "reason" in self._layout.fields:
            explained[self._layout.fields["reason"]] = self._scores
        counts: dict[int, int] = defaultdict(int)
        for position, scores in explained.items():
            rows = zip(block.row_numbers, block.columns[position], self._has_score(block, scores), strict=True)
            for number, reason, has_score in rows:
                if reason and not has_score:
                    self._account.note(outcomes.LONE_REASON, Unit.CELL, self._place(number, position), reason)
                    counts[position] += 1
        return counts

    def _place(self, number: int, position: int | None = None) -> str:
        if position is None:
            place = _("row {row}", row=number)
        else:
            place = _("row {row}, column “{name}”", row=number, name=self._table.header[position])
        return ", ".join(filter(None, [self._table.sheet, place]))


def _covers_its_range(scores: dict[str, str], labels: dict[str, str]) -> bool:
    """Whether every label names a score, and no code between them lacks one."""
    codes = sorted(int(code) for code, score in scores.items() if code.lstrip("-").isdecimal() and score != "N/A")
    return scores.keys() == labels.keys() and bool(codes) and len(codes) == codes[-1] - codes[0] + 1


def _ratings_in(dimension: DimensionColumn, block: Block, shared: RatingColumns) -> Iterator[RatingRow]:
    ratings = replace(shared, dimension=repeat(dimension.name), score=block.columns[dimension.position])
    if dimension.reason_position is not None:
        ratings = replace(ratings, reason=block.columns[dimension.reason_position])
    return ratings.rows()
