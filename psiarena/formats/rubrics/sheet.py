"""A rubric as a spreadsheet, with a row for each item."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from psiarena.errors import UserError
from psiarena.formats.files import columns
from psiarena.formats.files.tables import Row, Table, read_tables
from psiarena.formats.rubrics.spec import SpecError, build_rubric
from psiarena.language import LANGUAGES, _, language_of
from psiarena.rubric import DimensionKind, Rubric
from psiarena.text import name_key

# The column names for each key of a dimension in a TOML rubric.
_ID = columns.names("id item_id dimension_id 编号 题号 dimension item")
_KIND = columns.names("kind")
_TEXTS = {
    "name": columns.names("name label 名称"),
    "statement": columns.names("text statement item_text question 题目 条目 内容 描述"),
    "na_when": columns.names("na_when"),
    "anchors": columns.names("anchors 锚点"),
}
_FLAGS = {
    "reverse": columns.names("reverse reversed reverse_scored reverse_coded 反向 反向计分"),
    "decimal": columns.names("decimal 小数"),
    "offer_na": columns.names("offer_na"),
}
_IDENTIFIERS = {
    "id": _ID,
    "group": columns.names("group subscale factor 分组 分量表 因子"),
    "na": columns.names("na"),
    "kind": _KIND,
    "per": columns.names("per"),
}
_CHOICES = columns.names("choices 选项")
_MUST_PASS = columns.names("must_pass")
_SCALE = columns.names("scale range 量程 分值范围 计分")
_LOW = columns.names("low min 最低分")
_HIGH = columns.names("high max 最高分")

_YES = columns.names("yes y true 1 1.0 x r reverse reversed 是 反向 ja wahr")
_NO = columns.names("no n false 0 0.0 否 正向 nein falsch")
_NUMBER = re.compile(r"-?\d{1,6}(?:[.,]\d+)?")
_RANGE = re.compile(r"\[?(-?\d{1,6})(?:\.0)? ?(?:[-–—~,]|\.\.|to|到|至) ?\+?(-?\d{1,6})(?:\.0)?\]?分?")

_Cells = Mapping[str, str]  # one row's cells that are not empty, by their heading
_DimensionSpec = dict[str, Any]  # as in a TOML rubric, and not yet checked


def read(path: Path) -> Rubric:
    table = _only_table(path)
    for names in (*_IDENTIFIERS.values(), *_TEXTS.values(), *_FLAGS.values(), _SCALE, _CHOICES, _MUST_PASS):
        columns.position(table.header, names)  # refuses a repeated column
    row_numbers = []
    dimensions = []
    scale = None
    for number, row in table.rows():
        cells = {heading: cell for heading, cell in zip(table.header, row, strict=True) if cell}
        with table.at(number):
            spec = _dimension_spec(cells)
            if name_key(spec.get("kind", DimensionKind.SCALE)) == DimensionKind.SCALE:
                scale = spec["scale"] = _scale(cells, above=scale)
                # A column of this name may be a questionnaire's own, which lists its answers.
                spec.pop("choices", None)
            dimensions.append(spec)
        row_numbers.append(number)
    if not dimensions:
        raise UserError(_("There are no items under the header."), _("Add a row for each."))
    _unify_group_spellings(dimensions)
    try:
        return build_rubric({"dimensions": dimensions, "title": table.title}, path.stem)
    except SpecError as error:
        raise table.error(row_numbers[error.index], str(error)) from None


def _only_table(path: Path) -> Table:
    expected = _("It needs “id”, “text” and “scale” columns.")
    tables = read_tables(path, encoding=None, is_header=_is_header, expected=expected)
    if len(tables) > 1:
        raise UserError(_("More than one sheet holds a rubric."), _("Save each as a file of its own."))
    return tables[0]


def _is_header(row: Row) -> bool:
    return bool(columns.find(row, _ID) and columns.find(row, _SCALE + _LOW + _KIND))


def _cell(cells: _Cells, names: columns.Names) -> str:
    heading = columns.find(cells, names)
    return "" if heading is None else cells[heading]


def _scale(cells: _Cells, above: list[int] | None) -> list[int]:
    """The row's lowest and highest level or, where they are blank, those of the row above."""
    typed = _cell(cells, _SCALE)
    if not typed:
        ends = [_cell(cells, _LOW), _cell(cells, _HIGH)]
        typed = "..".join(end for end in ends if end)
    if not typed and above is not None:
        return above
    if match := _RANGE.fullmatch(unicodedata.normalize("NFKC", typed)):
        return [int(match[1]), int(match[2])]
    raise UserError(
        _("“{text}” is not a scale.", text=typed[:40]),
        _("Write it as “1 to 5”, which no spreadsheet turns into a date."),
    )


def _dimension_spec(cells: _Cells) -> _DimensionSpec:
    spec: _DimensionSpec = {}
    if typed := _cell(cells, _CHOICES):
        spec["choices"] = _split_anchors(typed)
    if typed := _cell(cells, _MUST_PASS):
        spec["must_pass"] = float(typed.replace(",", ".")) if _NUMBER.fullmatch(typed) else typed
    for key, names in _IDENTIFIERS.items():
        if typed := _cell(cells, names):
            spec[key] = typed
    for key, names in _TEXTS.items():
        spec[key] = _text_by_language(cells, names)
    spec["anchors"] = {language: _split_anchors(text) for language, text in spec["anchors"].items()}
    for key, names in _FLAGS.items():
        if typed := _cell(cells, names):
            spec[key] = _yes_or_no(typed, column=key)
    return spec


def _text_by_language(cells: _Cells, names: columns.Names) -> dict[str, str]:
    """A column such as “text_zh” names its language. That of a plain “text” is told from the text itself."""
    texts = {}
    if text := _cell(cells, names):
        texts[language_of(text)] = text
    for language in LANGUAGES:
        with_language = tuple(name + language for name in names)
        if text := _cell(cells, with_language):
            texts[language] = text
    return texts


def _split_anchors(text: str) -> list[str]:
    return [anchor.strip() for anchor in re.split(r"[|｜\n]", text)]


def _yes_or_no(typed: str, column: str) -> bool:
    if name_key(typed) in _YES:
        return True
    if name_key(typed) in _NO:
        return False
    raise UserError(_("“{text}” under “{column}” is neither yes nor no.", text=typed[:40], column=column))


def _unify_group_spellings(dimensions: Sequence[_DimensionSpec]) -> None:
    """“Bond” and “bond” are one group, which takes the spelling that comes first."""
    first_spellings: dict[str, str] = {}
    for dimension in dimensions:
        if group := dimension.get("group"):
            dimension["group"] = first_spellings.setdefault(name_key(group), group)
