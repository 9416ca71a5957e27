"""Reading which options were ticked, and giving open answers one look whoever wrote them."""

import re
import unicodedata
from collections.abc import Iterable

from psiarena.protocols.structured import json_object
from psiarena.text import name_key

_NONE = frozenset({"none", "noneofthem", "无", "都不选"})
_ANSWER_LINE = re.compile(r"(?im)^\W*(?:final |correct )?(?:answers?|(?:正确|最终)?答案)\W*?[:\]】]\W*?([^\W_].*)$")
_BETWEEN_LETTERS = re.compile(r"(?i)\band\b|[\s,;、+&*`()\[\]和与及.。]")

_LINE_MARKS = re.compile(r"(?m)^[ \t]*(?:(?:#{1,6}|[>*+•·–-]|\d{1,2}[.)])[ \t]+|[•·]|\d{1,2}、|[-*_=]{3,}[ \t]*$)+")
_EMPHASIS = re.compile(r"[*`]+|(?<!\w)_+|_+(?!\w)|[\u2600-\u27bf\ufe0f\u200b-\u200d\U0001f000-\U0001faff]")
_DASH = re.compile(r"\s*(?:—+|--+| [–-] )\s*")
_PLAIN_QUOTES = str.maketrans("“”„‘’", '"""\'\'')
_HAN_OR_MARK = r"[\u3000-\u303f\u3400-\u9fff\uff00-\uffef]"
_NARROW_MARK_AFTER_HAN = re.compile(rf"(?<={_HAN_OR_MARK})([,;:?!.]) ?")
_SPACE_BETWEEN_HAN = re.compile(rf"(?<={_HAN_OR_MARK}) (?={_HAN_OR_MARK})")
_WIDE_MARKS = str.maketrans(",;:?!.", "，；：？！。")
_REVEALING_PHRASE = (
    r"as an? (?:AI|artificial intelligence|(?:large )?language model|trainee)(?: language model| assistant| model)?\b"
    r"|(?:(?:according to|based on|following) )?(?:the|my|our) (?:training|course) materials?"
    r"|作为(?:一个|一名)?(?:AI|人工智能|大?语言模型|学员)(?:助手)?|(?:根据|按照)?培训(?:材料|资料)"
)
_LEAD_IN = re.compile(rf"(?i)(?:^|(?<=[.!?] )|(?<=[。！？]))(?:{_REVEALING_PHRASE})[,，] ?(.)")


def read_ticks(text: str, letters: str) -> str | None:
    """The ticked letters in order, or None where they are in doubt. Letters inside prose are never picked out."""
    text = unicodedata.normalize("NFKC", text)
    ticked = (json_object(text) or {}).get("ticked")
    if not isinstance(ticked, list):
        answers = _ANSWER_LINE.findall(text) or [text]
    elif ticked:
        answers = [" ".join(map(str, ticked))]
    else:
        return ""
    readings = {_letters(answer, letters) for answer in answers}
    return readings.pop() if len(readings) == 1 else None


def _letters(answer: str, letters: str) -> str | None:
    if name_key(answer) in _NONE:
        return ""
    words = _BETWEEN_LETTERS.sub(" ", answer).upper().split()
    # Letters that are run together count only in order, so that “bad” is not taken for three ticks.
    in_order = all(list(word) == sorted(set(word)) for word in words)
    found = set("".join(words))
    if in_order and found and found <= set(letters):
        return "".join(sorted(found))
    return None


def _without_names(text: str, names: Iterable[str]) -> str:
    for name in names:
        # A very short name or a number would also match ordinary text.
        if len(name.encode()) > 2 and not name.isdecimal():
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])", "…", text)
    return text


def _as_one_paragraph(text: str) -> str:
    """Without Markdown, list marks or emoji, and with each line ended as a sentence."""
    sentences = []
    for line in _EMPHASIS.sub("", _LINE_MARKS.sub("", text)).splitlines():
        if sentence := line.strip():
            sentences.append(f"{sentence}." if sentence[-1].isalnum() else sentence)
    return " ".join(" ".join(sentences).split())


def _with_plain_punctuation(text: str) -> str:
    """Straight quotes and no dashes. After Chinese, marks are full-width and there are no spaces."""
    text = _DASH.sub(", ", text.translate(_PLAIN_QUOTES)).replace("...", "…")
    text = _NARROW_MARK_AFTER_HAN.sub(lambda match: match[1].translate(_WIDE_MARKS), text)
    return _SPACE_BETWEEN_HAN.sub("", text)


def formatted_alike(text: str, own_names: Iterable[str] = ()) -> str:
    """One paragraph with plain punctuation: no Markdown, list marks, emoji, own name or opening such as “As an AI,”."""
    text = _with_plain_punctuation(_as_one_paragraph(_without_names(text, own_names)))
    return _LEAD_IN.sub(lambda match: match[1].upper(), text)


def reveals_writer(text: str) -> bool:
    return re.search(_REVEALING_PHRASE, text, re.IGNORECASE) is not None
