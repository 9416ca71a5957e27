"""Reads a judge's codes for single utterances. An entry counts only for the utterance whose number it bears."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from psiarena.formats.ratings.judge_reply import (
    answer_in,
    blank_unfinished_score,
    entry_schema,
    json_answer,
    json_object,
    may_quote_tags,
    object_schema,
    unreadable,
)
from psiarena.formats.ratings.reply_entries import Entry, id_pattern, named_dimensions, split_entries
from psiarena.records import Answer, Item
from psiarena.rubric import Rubric
from psiarena.text import has_reasoning_tag, name_key, without_leading_reasoning

_MARKED_NUMBER = re.compile(
    r"(?:\\?#|\butterance\s*#?|发言\s*#?)\s*(\d{1,6})(?!\d)|第\s*(\d{1,6})\s*[句条次](?:发言)?", re.I
)
_LAST_NUMBER = re.compile(r"(?<=\s)(\d{1,6})\W*$")
# As in “#3, 5”, “#3-7” and “turn 3”, none of which is one utterance's number.
_OTHER_NUMBERING = re.compile(r"\d\s*(?:[-–~,、/&和至到]|and|to)\s*#?\d|\bturn\s*#?\d|\d\s*轮", re.I)


class _Headings:
    """Tells which item a heading names."""

    def __init__(self, rubric: Rubric, asked: Sequence[Item]) -> None:
        self._rubric = rubric
        self._ids = id_pattern(rubric)
        self._by_label = {item.label: item for item in asked}
        self._dimensions_at = defaultdict(set)
        for item in asked:
            self._dimensions_at[item.utterance].add(item.dimension)

    def item(self, heading: str) -> Item | None:
        if heading in self._by_label:
            return self._by_label[heading]
        line = unicodedata.normalize("NFKC", heading).strip().partition("\n")[0]
        pattern = _MARKED_NUMBER if _MARKED_NUMBER.search(line) else _LAST_NUMBER
        numbers = {int(match[match.lastindex or 0]) for match in pattern.finditer(line)}
        if len(numbers) != 1 or _OTHER_NUMBERING.search(self._ids.sub(" ", line)):
            return None
        position = numbers.pop()
        name = pattern.sub(" ", line)
        if name_key(name):
            dimensions = named_dimensions(name, self._rubric, self._ids)
        else:
            dimensions = self._dimensions_at[position]
        return Item(min(dimensions), position) if len(dimensions) == 1 else None


def _miscounted(given: Collection[Item], asked: Sequence[Item]) -> set[str]:
    """The dimensions whose entries seem to be numbered by the judge's own count, so that no number can be trusted.

    Counting 1, 2, 3 over utterances 1, 3, 5 gives “3” to utterance 5. Being off by one gives most entries to the other
    speaker, and some to the wrong utterance of the right one.
    """
    found = set()
    for dimension in {item.dimension for item in asked}:
        wanted = {item.utterance for item in asked if item.dimension == dimension}
        numbers = {item.utterance for item in given if item.dimension == dimension}
        invented, skipped = numbers - wanted, wanted - numbers
        if invented and skipped:
            counts_up = max(numbers) - min(numbers) + 1 == len(numbers)
            if counts_up or len(invented) > len(numbers & wanted):
                found.add(dimension)
    return found


def _without_miscounted(answers: Mapping[Item, Answer], given: Collection[Item], text: str) -> dict[Item, Answer]:
    miscounted = _miscounted(given, list(answers))
    return {item: unreadable(text) if item.dimension in miscounted else answer for item, answer in answers.items()}


def _is_exact(entries: Sequence[Entry], items: Sequence[Item | None], asked: Sequence[Item]) -> bool:
    return list(items) == list(asked) and all(len(entry.analyses) == len(entry.scores) == 1 for entry in entries)


def read_codes(
    text: str, rubric: Rubric, asked: Sequence[Item], *, cut_off: bool = False, shown: str = ""
) -> dict[Item, Answer]:
    """An answer for each item asked for. One that has no entry is unreadable, and an entry not asked for is dropped.

    If `shown` holds tags that the judge may have quoted, only a reply of exactly the right shape is read.
    """
    text = without_leading_reasoning(text, may_quote_tags=has_reasoning_tag(shown))
    entries = split_entries(text, rubric)
    headings = _Headings(rubric, asked)
    items = [headings.item(entry.heading) for entry in entries]
    if not entries or (may_quote_tags(text, shown) and (cut_off or not _is_exact(entries, items, asked))):
        return dict.fromkeys(asked, unreadable(text))
    if cut_off:
        blank_unfinished_score(entries[-1])
    by_item = defaultdict(list)
    for item, entry in zip(items, entries, strict=True):
        if item:
            by_item[item].append(entry)
    answers = {item: answer_in(by_item.get(item, []), rubric.by_id[item.dimension]) for item in asked}
    return _without_miscounted(answers, by_item, text)


def codes_schema(rubric: Rubric, asked: Sequence[Item], *, longest_analysis: int | None = None) -> dict[str, Any]:
    """Each item is a key, so a server that keeps to the schema can neither skip nor invent one."""
    return object_schema({item.label: entry_schema(rubric.by_id[item.dimension], longest_analysis) for item in asked})


def read_json_codes(
    text: str, rubric: Rubric, asked: Sequence[Item], *, cut_off: bool = False, shown: str = ""
) -> dict[Item, Answer]:
    """A reply in the shape of `codes_schema`. Of a cut-off one, the finished entries count."""
    reply = json_object(text, cut_off=cut_off, shown=shown)
    if reply is None:
        return read_codes(text, rubric, asked, cut_off=cut_off, shown=shown)
    headings = _Headings(rubric, asked)
    by_item = defaultdict(list)
    for key, value in reply.items():
        if item := headings.item(key):
            by_item[item].append(value)
    answers = {}
    for item in asked:
        values = by_item.get(item, [])
        only = values[0] if len(values) == 1 else values
        answers[item] = json_answer(only, rubric.by_id[item.dimension], cut_off=cut_off)
    return _without_miscounted(answers, by_item, text)
