"""The fields of a rating in a table: what each one's column may be called, and how its cells are read.

A table may hold a million ratings, so cells are read a column at a time, and each distinct cell only once.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from psiarena.errors import UserError
from psiarena.formats.files import columns
from psiarena.formats.files.tables import Block, CellCache, Table, check_id
from psiarena.formats.ratings.row import RatingRow
from psiarena.language import _
from psiarena.records import Kind
from psiarena.text import name_key

FIELD_NAMES = {
    "session": columns.SESSION + columns.ID,
    "run": columns.RUN,
    "dimension": columns.names("dimension dimension_id criterion item item_id 维度 条目 题目"),
    "rater": columns.RATER,
    "kind": columns.names("kind rater_kind rater_type 类型 评分者类型"),
    "score": columns.names("score rating value 得分 分数 评分 分值 bewertung wert"),
    "reason": columns.REASON,
    "subject": columns.SUBJECT,
    "status": columns.names("status 状态"),
    "condition": columns.names("condition 条件 评分条件"),
    "evidence": columns.names("evidence 证据"),
    "rubric": columns.names("rubric 量表"),
    "utterance": columns.names("utterance utterance_number utterance_no 发言 发言序号"),
    "choice": columns.names("choice 选项"),
}
SUMMARY_NAMES = columns.names("total sum mean average 总分 总计 合计 平均 平均分 均分 summe mittelwert")
_HUMAN = columns.names("human clinician expert 人工 人类 专家 临床专家")
_JUDGE = columns.names("judge llm model ai 模型 评审模型")


@dataclass(frozen=True)
class RatingColumns:
    """A block of ratings, with the values of each field of RatingRow. A default repeats without end."""

    where: Iterable[int]
    session: Iterable[str]
    dimension: Iterable[str]
    rater: Iterable[str]
    kind: Iterable[Kind]
    score: Iterable[str]
    reason: Iterable[str]
    subject: Iterable[str]
    status: Iterable[str]
    condition: Iterable[str]
    evidence: Iterable[tuple[int, ...]]
    rubric: Iterable[str]
    utterance: Iterable[str]
    choice: Iterable[str]

    def rows(self) -> Iterator[RatingRow]:
        in_order = [getattr(self, field) for field in RatingRow._fields]
        # This is RatingRow(*values) for each row, less the Python function that such a call would run.
        return map(tuple.__new__, repeat(RatingRow), zip(*in_order, strict=False))


class FieldReader:
    """Reads the fields at these positions from a table's blocks. `rater` stands in where the table names none."""

    def __init__(self, table: Table, positions: Mapping[str, int], rater: str | None) -> None:
        self._table = table
        self._default_rater = rater or ""
        self._positions = positions
        # The fields that are not here are taken as they were typed.
        self._caches: dict[str, CellCache[Any]] = {
            "session": CellCache(_session),
            "dimension": CellCache(_dimension),
            "rater": CellCache(self._rater),
            "kind": CellCache(read_kind),
            "subject": CellCache(unless_missing),
            "utterance": CellCache(unless_missing),
            "choice": CellCache(unless_missing),
            "status": CellCache(str.casefold),
            "condition": CellCache(_condition),
            "evidence": CellCache(_evidence),
        }

    def read(self, block: Block) -> RatingColumns:
        sessions = self._values(block, "session")
        if "run" in self._positions:
            sessions = list(map(columns.session_name, self._values(block, "run"), sessions))
        return RatingColumns(
            where=block.row_numbers,
            session=sessions,
            dimension=self._values(block, "dimension"),
            rater=self._values(block, "rater", default=self._default_rater),
            kind=self._values(block, "kind", default=Kind.HUMAN),
            score=self._values(block, "score"),
            reason=self._values(block, "reason"),
            subject=self._values(block, "subject"),
            status=self._values(block, "status"),
            condition=self._values(block, "condition"),
            evidence=self._values(block, "evidence", default=()),
            rubric=self._values(block, "rubric"),
            utterance=self._values(block, "utterance"),
            choice=self._values(block, "choice"),
        )

    def _values(self, block: Block, field: str, default: object = "") -> Iterable[Any]:
        position = self._positions.get(field)
        if position is None:
            return repeat(default)
        cells = block.columns[position]
        if field not in self._caches:
            return cells
        cache = self._caches[field]
        try:
            return cache.convert_all(cells)
        except UserError:
            for number, cell in zip(block.row_numbers, cells, strict=True):
                with self._table.at(number):
                    cache.convert_all([cell])
            raise

    def _rater(self, cell: str) -> str:
        return required(cell or self._default_rater, "rater")


def required(cell: str, column: str) -> str:
    if not cell:
        raise UserError(_("“{column}” is empty.", column=column), _("Fill it in."))
    return cell


def unless_missing(cell: str) -> str:
    return "" if cell == "NA" else cell  # as R writes an empty cell


def refuse_summary(cell: str) -> None:
    if cell.casefold() in SUMMARY_NAMES:
        raise UserError(_("“{text}” is a summary, not a session.", text=cell), _("Delete the row."))


def _session(cell: str) -> str:
    check_id(cell)
    refuse_summary(cell)
    return required(cell, "session")


def _dimension(cell: str) -> str:
    return required(cell, "dimension")


def read_kind(cell: str) -> Kind:
    key = name_key(required(cell, "kind"))
    if key in _HUMAN:
        return Kind.HUMAN
    if key in _JUDGE:
        return Kind.JUDGE
    raise UserError(_("“{text}” is not a kind of rater.", text=cell[:40]), _("Write human or judge."))


def _condition(cell: str) -> str:
    return unless_missing(cell).casefold()


def _evidence(cell: str) -> tuple[int, ...]:
    text = unicodedata.normalize("NFKC", unless_missing(cell))
    turns = re.findall(r"[^\s,;、|\[\]()]+", text)
    if not all(re.fullmatch(r"\d{1,6}(?:\.0)?", turn) for turn in turns):
        raise UserError(_("“{text}” is not a list of turns.", text=cell[:40]), _("Write their numbers, as in 2; 5."))
    return tuple(int(float(turn)) for turn in turns)
