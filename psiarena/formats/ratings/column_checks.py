"""Refusing a table whose columns are lacking or in doubt, with the command that would settle it."""

import re
from collections.abc import Collection, Mapping, Sequence

from psiarena.errors import UserError
from psiarena.formats.files import columns
from psiarena.formats.files.account import IGNORED
from psiarena.formats.files.tables import Row
from psiarena.formats.ratings.layout import Layout
from psiarena.formats.ratings.report import ColumnUse, NeedsOption, Request
from psiarena.formats.ratings.score_text import is_nominal_answer, levels_named, split_label
from psiarena.formats.ratings.table_fields import SUMMARY_NAMES
from psiarena.language import _
from psiarena.rubric import Rubric
from psiarena.text import name_key

# A heading that holds one of these words is only suggested for the role, and never taken for it.
_HINTS = {
    "session": "session transcript conversation dialog sample case record 会谈 会话 对话 编号 id",
    "rater": "rater annotator coder reviewer expert clinician name initials code email 评分 姓名 专家",
    "dimension": "dimension criteri question metric aspect item variable 维度 指标",
    "score": "score rating value label answer response choice 分",
}


class ColumnChecks:
    def __init__(self, header: Row, layout: Layout, request: Request, uses: Sequence[ColumnUse]) -> None:
        self._header = header
        self._layout = layout
        self._request = request
        taken = {header[position] for position in layout.fields.values()}
        self._free = [
            use for use in uses if use.heading in header and use.heading not in taken and use.left_out != IGNORED
        ]

    def before_reading(self) -> None:
        if self._layout.repeated:
            raise columns.repeated(self._layout.repeated[0])
        lacking = self._layout.lacking
        if lacking == ["dimension", "score"] and self._has_no_rubric() and not self._as_long_table():
            raise NeedsOption(
                _("No rubric has a dimension among the columns {names}.", names=", ".join(filter(None, self._header))),
                _("Say what to read it as with --rubric or --scale."),
                about="scale",
            )
        if "rater" not in self._layout.fields and not self._request.rater:
            lacking.append("rater")
        if lacking:
            raise self._lacking(lacking)

    def _has_no_rubric(self) -> bool:
        return bool(self._request.rubrics) and not self._request.names_its_rubric

    def _lacking(self, roles: Sequence[str]) -> UserError:
        if {"session", "dimension", "score"} <= set(roles):  # it may well be a wide table, which needs only the first
            roles = [role for role in roles if role not in ("dimension", "score")]
        guesses = self._as_long_table()
        for role in roles:
            guesses[role] = guesses.get(role) or self._hint(role, taken=list(guesses.values()))
        cause = " ".join(_("There is no “{role}” column.", role=role) for role in roles)
        refusal = self._request.refusal(cause, self._header, guesses)
        if roles == ["rater"]:
            refusal.args = (f"{refusal}\n" + _("If one person gave them all, name the rater with --rater."),)
        return refusal

    def _as_long_table(self) -> dict[str, str]:
        """Its likely columns of dimensions and scores, where it seems to be long under headings of its own."""
        scored = [use.heading for use in self._free if split_label(use.example)]
        worded = [use.heading for use in self._free if use.heading not in scored]
        guesses = {"dimension": self._hint("dimension", taken=scored), "score": self._hint("score", taken=worded)}
        return guesses if all(guesses.values()) and not self._layout.is_long else {}

    def _hint(self, role: str, taken: Collection[str]) -> str:
        for word in _HINTS[role].split():
            for use in self._free:
                if use.heading not in taken and word in name_key(use.heading + use.question):
                    return use.heading
        return ""

    def after_reading(self, cells: Mapping[int, set[str]]) -> None:
        """`cells` are the distinct ones of a wide table's columns, by position."""
        if self._layout.is_long:
            return
        if self._layout.rubric:
            self._refuse_stray_scores(cells, self._layout.rubric)
        else:
            self._refuse_words(cells)

    def _refuse_stray_scores(self, cells: Mapping[int, set[str]], rubric: Rubric) -> None:
        """Passing over a column of scores could lose the ratings of a misspelt dimension."""
        scored = [self._header[position] for position in self._layout.unknown if _holds_scores(cells[position], rubric)]
        if stray := [heading for heading in scored if not _is_summary(heading, rubric)]:
            cause = _(
                "The column “{name}” holds scores, but is no dimension of {rubric}.", name=stray[0], rubric=rubric.name
            )
            advice = _("If it is one, give it that dimension's id or name.")
            raise self._request.refusal(f"{cause} {advice}", self._header, ignored=stray)

    def _refuse_words(self, cells: Mapping[int, set[str]]) -> None:
        positions = [dimension.position for dimension in self._layout.dimensions]
        worded = [self._header[position] for position in positions if _holds_only_words(cells[position], self._request)]
        if worded:
            cause = _(
                "The column “{name}” holds no scores. Scores in words need a rubric with those anchors.", name=worded[0]
            )
            named = self._as_long_table()
            raise self._request.refusal(cause, self._header, named, ignored=[] if named else worded)


def _is_summary(heading: str, rubric: Rubric) -> bool:
    """Whether the heading is that of a total or a mean, or the name of a whole group."""
    key = name_key(heading)
    if key.endswith((*SUMMARY_NAMES, "overall")):
        return True
    group_names: list[str] = []
    for group in rubric.groups:
        group_names += [group.id, *group.name.values()]
    return key in map(name_key, group_names)


def _holds_scores(texts: set[str], rubric: Rubric) -> bool:
    """Whether the cells hold numbers, all of which are on the rubric's scales, or nothing but its anchors and choices."""
    levels = {str(level) for dimension in rubric.dimensions for level in dimension.levels}
    scores = {split[0] for split in map(split_label, texts) if split} - {"N/A"}
    if scores:
        return {re.split(r"[.,]", score)[0] for score in scores} <= levels
    words = texts - {""}
    return bool(words) and all(_is_an_answer(word, rubric) for word in words)


def _is_an_answer(word: str, rubric: Rubric) -> bool:
    return any(levels_named(word, one) or is_nominal_answer(word, one) for one in rubric.dimensions)


def _holds_only_words(texts: set[str], request: Request) -> bool:
    words = texts - {"", "NA", *request.missing}
    return bool(words) and not any(split_label(word) or word.casefold() == "na" for word in words)
