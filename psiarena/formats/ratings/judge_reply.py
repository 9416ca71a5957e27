"""Reads a judge's reply: tolerant of layout, strict about scores. What is in doubt is unreadable."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import jiter

from psiarena.errors import UserError
from psiarena.formats.ratings.reply_entries import Entry, has_tags, split_entries
from psiarena.records import Answer, Status
from psiarena.rubric import Dimension, Rubric
from psiarena.text import cited_turns, has_reasoning_tag, name_key, without_leading_reasoning

_RAW_TEXT_KEPT = 2000
_MARKUP = re.compile(r"[*`\[\]【】]|\\(?=_)")
_SCORE = re.compile(
    r"(?P<value>[+-]?\d+(?:\.\d+)?|n/?a\b|不适用|not applicable)\s*(?:分|points?)?"
    r"(?:\s*(?:/|out of)\s*(?P<top>\d+)\s*分?)?(?P<remark>.*)"
)
# What follows a score must be set off from it, and must not offer another score, as “3 or 4” and “3?” do.
_SET_OFF_REMARK = re.compile(r"|[\s.。,;:(—–|-].*")
_ALTERNATIVE_SCORE = re.compile(r"\d|n/a|^\W*(?:or\b|to\b|或|至|到)|^-$|[?~]")
_TURN = re.compile(r"第\s*\d+\s*轮|\bturn\s*#?\d+")
# On a later line, as in “Correction: 2” or “改为2分”. A count, as in “2 things”, is no score.
_VALUE = r"(?<![\w.])\d+(?:\.\d+)?|(?<=[^\x00-\x7f])\d+(?:\.\d+)?|n/a|不适用"
_SCORE_ENDING_A_LINE = re.compile(rf"(?:^|[:,=>→])\s*({_VALUE})\s*(?:分|points?|/\s*\d+)?\W*$")
_REVISION = re.compile(
    r"\b(?:correct(?:ion|ed)|actually|instead|rather|revis\w+|final|chang\w+|should be|make (?:it|that)|i mean\w*|second thought)"
    r"|更正|修正|纠正|订正|改为|改成|应为|应该是|应给|调整为|最终"
)
_VALUE_ALONE = re.compile(rf"({_VALUE})(?![\d处次个条点轮句])")
_TOTAL = re.compile(r"total|average|mean\b|overall|总分|总评|总体|平均|均分|合计")
_QUOTES_AND_STOPS = " \t.。\"'“”‘’「」"
_REMARK_START = re.compile(r"[(,;:。—–]|\s-\s|\.\s")
_WAVERING = re.compile(r"^\W*(?:or\b|或)|\?")
_BRACKETED = re.compile(r"[\[【［]([^\[\]【】]{1,80})[\]】］]")
# Ψ-Arena's own prompt lists seventeen items for these sixteen dimensions. Its ninth is the extra one.
_ARENA_CLIENT_IDS = [f"client_{number:02}" for number in range(1, 17)]
_ARENA_EXTRA_INDEX = 8


@dataclass(frozen=True)
class Reading:
    answers: dict[str, Answer]  # one for each dimension asked for; an unreadable one keeps the raw text as its reason
    set_ninth_aside: bool = False


def read_reply(
    text: str,
    rubric: Rubric,
    asked: Sequence[Dimension],
    *,
    cut_off: bool = False,
    decimal: bool = False,
    shown: str = "",
) -> Reading:
    """Entries are matched by id, then by name, then by position if there are exactly as many as were asked for.

    `shown` is the text that the judge was given to assess. If that holds tags, the judge may have quoted them, and
    only a reply of exactly the right shape is read.
    """
    text = without_leading_reasoning(text, may_quote_tags=has_reasoning_tag(shown))
    entries = split_entries(text, rubric)
    if may_quote_tags(text, shown) and (cut_off or not _is_exact(entries, asked)):
        entries = []
    if not entries:
        return Reading({dimension.id: unreadable(text) for dimension in asked})
    if cut_off:
        blank_unfinished_score(entries[-1])
    asked_ids = [dimension.id for dimension in asked]
    set_ninth_aside = _remove_arena_extra_entry(entries, asked_ids, cut_off=cut_off)
    if _can_match_by_position(entries, asked_ids, cut_off=cut_off):
        for entry, dimension_id in zip(entries, asked_ids, strict=True):
            entry.dimension_ids = {dimension_id}
    _take_back_quoted_headings(entries, asked_ids)
    answers = {dimension.id: _answer_among(entries, dimension, decimal=decimal) for dimension in asked}
    return Reading(answers, set_ninth_aside)


def may_quote_tags(reply: str, shown: str) -> bool:
    return has_tags(shown) or has_reasoning_tag(shown) or has_reasoning_tag(reply)


def _is_exact(entries: Sequence[Entry], asked: Sequence[Dimension]) -> bool:
    """One entry for each dimension, in order, with one analysis and one score. A quoted tag would be one too many."""
    if [entry.dimension_ids for entry in entries] != [{dimension.id} for dimension in asked]:
        return False
    return all(len(entry.analyses) == len(entry.scores) == 1 for entry in entries)


def _take_back_quoted_headings(entries: Sequence[Entry], asked_ids: Sequence[str]) -> None:
    """A heading that was only quoted cuts an entry in two, and leaves its real score in the second part.

    So an entry that is one too many also gives its score to the entry before it, where the two must then agree.
    """
    named = [entry.dimension_ids for entry in entries]
    none_missing = all({key} in named for key in asked_ids)
    for position, (previous, entry) in reversed(list(enumerate(pairwise(entries), 1))):
        is_spare = entry.dimension_ids.isdisjoint(asked_ids) or entry.dimension_ids in named[position + 1 :]
        continues_an_analysis = is_spare and bool(previous.analyses) and not entry.analyses
        if continues_an_analysis or (none_missing and not entry.dimension_ids):
            previous.scores += entry.scores or [""]
            previous.raw += entry.raw


def blank_unfinished_score(last: Entry) -> None:
    """On the line where a reply was cut off, “3” may be the start of “3.5” or “3-4”."""
    if last.scores and "\n" not in last.scores[-1]:
        last.scores[-1] = ""


def _remove_arena_extra_entry(entries: list[Entry], asked_ids: list[str], *, cut_off: bool) -> bool:
    """Takes the ninth entry out of a reply to Ψ-Arena's seventeen client items, and says whether it did."""
    if asked_ids != _ARENA_CLIENT_IDS or len(entries) != len(_ARENA_CLIENT_IDS) + 1:
        return False
    if "client_17" in entries[-1].heading:
        # The reply numbers all seventeen, so from the ninth on its ids are not ours.
        for entry in entries:
            entry.dimension_ids = set()
    if cut_off or entries[_ARENA_EXTRA_INDEX].dimension_ids:
        return False
    del entries[_ARENA_EXTRA_INDEX]
    return True


def _can_match_by_position(entries: Sequence[Entry], asked_ids: Sequence[str], *, cut_off: bool) -> bool:
    """Whether each dimension has one entry with a heading of its own, and no heading contradicts its position."""
    if cut_off and len(asked_ids) > 1:
        return False
    distinct_headings = {name_key(entry.heading) for entry in entries}
    if not len(entries) == len(distinct_headings) == len(asked_ids):
        return False
    return all(entry.dimension_ids <= {dimension_id} for entry, dimension_id in zip(entries, asked_ids, strict=True))


def _answer_among(entries: Sequence[Entry], dimension: Dimension, *, decimal: bool) -> Answer:
    own = [entry for entry in entries if entry.dimension_ids == {dimension.id}]
    if own:
        return answer_in(own, dimension, decimal=decimal)
    unmatched = [entry for entry in entries if len(entry.dimension_ids) != 1]
    return unreadable(_raw_text(unmatched))


def answer_in(entries: Sequence[Entry], dimension: Dimension, *, decimal: bool = False) -> Answer:
    """The answer in one dimension's entries, all of which must give the same score."""
    scores: set[Answer | None] = set()
    analyses: list[str] = []
    for entry in entries:
        if len(set(entry.analyses)) > 1:  # two entries have run together under one heading
            return unreadable(_raw_text(entries))
        scores.update(_read_score(text, dimension, decimal=decimal) for text in entry.scores)
        analyses += entry.analyses
    score = scores.pop() if len(scores) == 1 else None
    if score is None:
        return unreadable(_raw_text(entries))
    analysis = analyses[0] if analyses else ""
    return replace(score, reason=analysis, evidence=cited_turns(analysis))


def _read_score(text: str, dimension: Dimension, *, decimal: bool) -> Answer | None:
    """The score that the text after a score tag begins with, or None if it is in any doubt."""
    plain = _MARKUP.sub("", unicodedata.normalize("NFKC", text)).casefold()
    lines = [line.strip() for line in plain.split("\n") if line.strip()]
    if not lines:
        return None
    if dimension.is_nominal:
        return _read_choice(lines, dimension)
    match = _SCORE.fullmatch(lines[0])
    if not match or _casts_doubt(match["remark"], dimension):
        return None
    if match["top"] and match["top"] != str(dimension.high):  # “3/5” on a scale that ends at 4
        return None
    answer = _on_scale(match["value"], dimension, decimal=decimal)
    later = {_on_scale(value, dimension, decimal=decimal) for line in lines[1:] for value in _scores_offered(line)}
    return answer if later <= {answer, None} else None


def _read_choice(lines: Sequence[str], dimension: Dimension) -> Answer | None:
    """Yes, no or a choice. A remark may follow it, unless that names another answer or wavers."""
    first = lines[0].strip(_QUOTES_AND_STOPS)
    head, *rest = _REMARK_START.split(first, maxsplit=1)
    answer = _on_scale(first, dimension, decimal=False)
    remarks = []
    if answer is None:
        answer = _on_scale(head.strip(_QUOTES_AND_STOPS), dimension, decimal=False)
        remarks = rest
    if answer is None or any(_WAVERING.search(remark) for remark in remarks):
        return None
    remarks += [line for line in lines[1:] if _REVISION.search(line)]
    named = {other for remark in remarks for other in _answers_named(remark, dimension)}
    named |= {_on_scale(line.strip(_QUOTES_AND_STOPS), dimension, decimal=False) for line in lines[1:]} - {None}
    return answer if named <= {answer} else None


def _answers_named(remark: str, dimension: Dimension) -> set[Answer | None]:
    labels = [label for choice in dimension.choices for label in (choice.id, *choice.name.values())]
    named = set()
    for label in [*(labels or ["yes", "no", "是", "否"]), "n/a"]:
        words = "[ _-]?".join(map(re.escape, re.split("[ _]", label.casefold())))
        if re.search(rf"(?<![a-z0-9]){words}(?![a-z0-9])", remark):
            named.add(_on_scale(label, dimension, decimal=False))
    return named


def _on_scale(value: str, dimension: Dimension, *, decimal: bool) -> Answer | None:
    try:
        return dimension.read(value, decimal=decimal)
    except UserError:
        return None


def _scores_offered(line: str) -> list[str]:
    """What a line below a score may put in its place."""
    line = _TURN.sub("", line)
    if _REVISION.search(line):
        return _VALUE_ALONE.findall(re.sub(r"(?:/|out of)\s*\d+", "", line))
    if _TOTAL.search(line):
        return []
    return _SCORE_ENDING_A_LINE.findall(line)


def _casts_doubt(remark: str, dimension: Dimension) -> bool:
    """A number in it does, unless that is a turn or rightly says where the scale ends."""
    low, high = dimension.low, dimension.high
    about_the_scale = (
        rf"(?<![\d.])(?:{high}\s*分?\s*(?:为|是|即)?\s*(?:满分|最高分?)|{high}\s*分制|{low}\s*(?:[-–~至到]|to)\s*{high}(?![\d.])"
        rf"|{high} (?:is|being) the (?:maximum|highest))"
        rf"|(?:满分|最高分?|out of|max(?:imum)?(?: score)?)\s*(?:为|是|is|of|[.:=])?\s*{high}(?![\d])"
    )
    if not _SET_OFF_REMARK.fullmatch(remark):
        return True
    return bool(_ALTERNATIVE_SCORE.search(re.sub(about_the_scale, "scale", _TURN.sub("turn", remark))))


def _raw_text(entries: Sequence[Entry]) -> str:
    return "\n".join(entry.raw.strip() for entry in entries)


def unreadable(raw: str) -> Answer:
    return Answer(Status.UNREADABLE, reason=raw.strip()[:_RAW_TEXT_KEPT])


def reply_schema(asked: Sequence[Dimension], *, longest_analysis: int | None = None) -> dict[str, Any]:
    """The JSON schema of a reply, for servers that can hold a model to one."""
    return object_schema({dimension.id: entry_schema(dimension, longest_analysis) for dimension in asked})


def allowed_answers(dimension: Dimension) -> list[str]:
    """As a judge is to write them, lowest first, and without N/A."""
    if dimension.is_nominal:
        return [choice.id for choice in dimension.choices] or ["no", "yes"]
    steps_per_level = 10 if dimension.decimal else 1
    steps = range(dimension.low * steps_per_level, dimension.high * steps_per_level + 1)
    return [f"{step / steps_per_level:g}" for step in steps]


def entry_schema(dimension: Dimension, longest_analysis: int | None) -> dict[str, Any]:
    analysis: dict[str, Any] = {"type": "string"}
    if longest_analysis:
        analysis["maxLength"] = longest_analysis
    scores = allowed_answers(dimension)
    if dimension.offer_na:
        scores.append("N/A")
    return object_schema({"analysis": analysis, "score": {"type": "string", "enum": scores}})


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """An object that has exactly these properties."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def json_object(text: str, *, cut_off: bool, shown: str) -> dict[str, Any] | None:
    """None where the reply is no JSON object."""
    text = without_leading_reasoning(text, may_quote_tags=has_reasoning_tag(shown))
    try:
        body = text.strip().removeprefix("```json").strip("`").encode()
        reply = jiter.from_json(body, partial_mode=cut_off, catch_duplicate_keys=True, allow_inf_nan=False)
    except ValueError:
        return None
    return reply if isinstance(reply, dict) else None


def read_json_reply(
    text: str, rubric: Rubric, asked: Sequence[Dimension], *, cut_off: bool = False, shown: str = ""
) -> Reading:
    """A reply in the shape of `reply_schema`. Of a cut-off one, the finished entries count."""
    reply = json_object(text, cut_off=cut_off, shown=shown)
    if reply is None:
        return read_reply(text, rubric, asked, cut_off=cut_off, shown=shown)
    answers = {dimension.id: json_answer(reply.get(dimension.id), dimension, cut_off=cut_off) for dimension in asked}
    return Reading(answers)


def json_answer(given: object, dimension: Dimension, *, cut_off: bool) -> Answer:
    raw = str(given or "")
    if not isinstance(given, dict) or given.get("score") is None:
        return unreadable(raw)
    if cut_off and not isinstance(given["score"], str):  # only a closing quote shows that a score is whole
        return unreadable(raw)
    analysis = str(given.get("analysis") or "")
    entry = Entry(analyses=[analysis], scores=[str(given["score"])], raw=raw)
    return answer_in([entry], dimension, decimal=False)


def write_entry(dimension: Dimension, name: str, answer: Answer) -> str:
    """An entry that `read_reply` reads back. Brackets in the analysis become parentheses, so that none is a tag."""
    analysis = _BRACKETED.sub(r"(\1)", " ".join(answer.reason.split()))
    if answer.status == Status.NA:
        score = "N/A"
    elif answer.status == Status.UNREADABLE:
        score = "无法读取"
    elif dimension.is_nominal:
        score = answer.choice or ("yes" if answer.score else "no")
    else:
        score = repr(answer.score).removesuffix(".0")
    return f"[维度]{dimension.id} {name}\n[分析]{analysis}\n[得分]{score}"
