"""Splits a judge's reply into its entries, and tells which dimensions each one's heading names.

An entry is written as “[维度]supervisor_01 … [分析]… [得分]3”, or in one of the layouts that models drift into.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from enum import Enum, auto

from psiarena.rubric import Rubric
from psiarena.text import name_key


class _Part(Enum):
    HEADING = auto()
    ANALYSIS = auto()
    SCORE = auto()


_TAG_WORDS = {
    _Part.HEADING: "维度|維度|dimension",
    _Part.ANALYSIS: "分析|analysis",
    _Part.SCORE: "得分|评分|分数|score",
}
_WORD = "|".join(_TAG_WORDS.values())
# A list number belongs to the tag after it. Left behind, it could pass for the previous entry's score.
_LINE_START = r"^[ \t>*#•-]{0,12}(?:[(（]?\d{1,3}[.、)）][ \t]{0,4})?\*{0,2}"
_AFTER_TAG = r"\*{0,2}[ \t]{0,4}[:：]?\*{0,2}"
_TAG = re.compile(
    # [Score], anywhere
    rf"(?:{_LINE_START}|\*{{0,2}})[\[【［][ \t]?(?P<bracketed>{_WORD})[ \t]?\d{{0,3}}[\]】］]{_AFTER_TAG}"
    # Score: at the start of a line
    rf"|{_LINE_START}(?P<bare>{_WORD})\*{{0,2}}[:：]\*{{0,2}}"
    # [supervisor_01] at the start of a line, which is a tag only if the label is a dimension's
    rf"|{_LINE_START}[\[【［](?P<label>[^\[\]【】\n]{{1,80}})[\]】］]{_AFTER_TAG}",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBERING = re.compile(r"^[\W_]*(?:\d{1,3}[.、)]\s*)?")


@dataclass
class Entry:
    """What a reply says under one heading. A well-formed entry has one dimension, one analysis and one score."""

    heading: str = ""
    dimension_ids: set[str] = field(default_factory=set)  # with none or several, it is not sure whose entry this is
    analyses: list[str] = field(default_factory=list)
    scores: list[str] = field(default_factory=list)
    raw: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.heading or self.analyses or self.scores)


def split_entries(text: str, rubric: Rubric) -> list[Entry]:
    tags = [tag for tag in _TAG.finditer(text) if not tag["label"] or rubric.find(tag["label"])]
    boundaries = [tag.start() for tag in tags] + [len(text)]
    entries: list[Entry] = []
    for tag, end in zip(tags, boundaries[1:], strict=True):
        if not entries or _starts_entry(tag, previous=entries[-1]):
            entries.append(Entry())
        _add_part(entries[-1], tag, content=text[tag.end() : end])
    ids = id_pattern(rubric)
    for entry in entries:
        entry.dimension_ids = named_dimensions(entry.heading, rubric, ids)
    return entries


def has_tags(text: str) -> bool:
    """Whether a judge that quotes this text could seem to begin an entry or give a score."""
    return any(not tag["label"] for tag in _TAG.finditer(text))


def _part_of(tag: re.Match[str]) -> _Part:
    if tag["label"]:
        return _Part.HEADING
    word = tag["bracketed"] or tag["bare"]
    # By the rule that found the tag: case folding takes fewer letters for an i than the search does.
    return next(part for part, words in _TAG_WORDS.items() if re.fullmatch(words, word, re.IGNORECASE))


def _starts_entry(tag: re.Match[str], previous: Entry) -> bool:
    if tag["label"]:
        return not previous.is_empty  # a label on the line after a bare [维度] completes that heading
    return _part_of(tag) is _Part.HEADING


def _add_part(entry: Entry, tag: re.Match[str], content: str) -> None:
    entry.raw += tag[0] + content
    match _part_of(tag):
        case _Part.HEADING:
            label = tag["label"] or ""
            entry.heading = f"{label} {content.strip()}".strip()
        case _Part.ANALYSIS:
            entry.analyses.append(content.strip())
        case _Part.SCORE:
            entry.scores.append(content.strip())


def id_pattern(rubric: Rubric) -> re.Pattern[str]:
    """Matches any of the rubric's ids, whose underscores may be escaped for Markdown, replaced or left out."""
    spellings = []
    for dimension_id in sorted(rubric.by_id, key=len, reverse=True):
        words = [re.escape(word) for word in dimension_id.split("_")]
        spellings.append(r"\\?[ _-]?".join(words))
    return re.compile(rf"(?<![a-z0-9])(?:{'|'.join(spellings)})(?![a-z0-9])", re.IGNORECASE)


def named_dimensions(heading: str, rubric: Rubric, ids: re.Pattern[str]) -> set[str]:
    """The ids of the dimensions that a heading's first line names, by id or by name."""
    line = unicodedata.normalize("NFKC", heading).strip().partition("\n")[0]
    line = _NUMBERING.sub("", line, count=1)
    labels = []
    name = line
    for found in ids.finditer(line):
        if found.start() == 0:
            labels.append(found[0])
            name = line[found.end() :]
        elif not found[0].isalpha():  # an id that is an ordinary word may also stand in a dimension's statement
            labels.append(found[0])
    name_without_remark = re.split(r"[:(]", name.strip(" :]*-"))[0]
    labels += [name, name_without_remark]
    dimensions = [rubric.find(label) for label in labels if name_key(label)]
    return {dimension.id for dimension in dimensions if dimension is not None}
