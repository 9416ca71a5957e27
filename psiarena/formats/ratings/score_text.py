"""A score as forms record it: with its label, as in “4 - Often”, or as the label alone."""

import re
import unicodedata

from psiarena.errors import UserError
from psiarena.rubric import Dimension
from psiarena.text import name_key

_NUMBER = r"(?P<number>[-+]?\d{1,4}(?:[.,]\d+)?)"
_LETTER = r"[^\W\d_]"
_PLAIN = re.compile(rf"{_NUMBER}\s*分?")
_NOT_APPLICABLE = re.compile(r"n/a|n\.a\.|不适用|not applicable", re.IGNORECASE)
_LABELLED = (
    re.compile(rf"\(?{_NUMBER}\s*分?\s*[-–—:=.,)、(]\s*(?P<label>{_LETTER}.*?)\)?", re.DOTALL),
    # With no mark between them, the words must look like a label: “3 and a half” and “3分半” are not 3.
    re.compile(rf"{_NUMBER}\s*+分?+\s*(?P<label>(?![半或到至多点左以])[A-Z\u4e00-\u9fff]\D*)"),
    re.compile(rf"(?P<label>{_LETTER}\D*?)\s*\({_NUMBER}分?\)"),
)


def split_label(cell: str) -> tuple[str, str] | None:
    """The score and its label, which may be empty. None where the cell has no score in it."""
    text = unicodedata.normalize("NFKC", cell).strip()
    if match := _PLAIN.fullmatch(text):
        return match["number"], ""
    if _NOT_APPLICABLE.fullmatch(text):
        return "N/A", ""
    for pattern in _LABELLED:
        if match := pattern.fullmatch(text):
            label = match["label"].strip()
            return ("N/A" if _NOT_APPLICABLE.fullmatch(label) else match["number"]), label
    return None


def is_nominal_answer(label: str, dimension: Dimension) -> bool:
    """Whether it is yes, no or a choice, as a word."""
    if not dimension.is_nominal or _PLAIN.fullmatch(label) or _NOT_APPLICABLE.fullmatch(label):
        return False
    try:
        dimension.read(label)
    except UserError:
        return False
    return True


def levels_named(label: str, dimension: Dimension) -> set[int]:
    """Those that have this anchor, in any language. Yes is 1 and no is 0."""
    if is_nominal_answer(label, dimension):
        score = dimension.read(label).score
        return set() if score is None else {int(score)}
    key = name_key(label)
    return {
        level
        for anchors in dimension.anchors.values()
        for level, anchor in zip(dimension.levels, anchors, strict=True)
        if key and name_key(anchor) == key
    }


def bare_score(cell: str, dimension: Dimension) -> str:
    """The cell stays as it is where it names no one score, as where its number and its anchor disagree."""
    if dimension.is_category:
        return cell
    score, label = split_label(cell) or (None, cell)
    levels = [str(level) for level in levels_named(label, dimension)]
    if score is None:
        return levels[0] if len(levels) == 1 else cell
    if levels and score not in (*levels, "N/A"):
        return cell
    return score
