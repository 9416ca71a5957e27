"""Small operations on users' and models' text that several layers need."""

import re
import unicodedata
from functools import lru_cache

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_REASONING_TAG = r"(?:think|thinking|thought|reasoning|seed:think)"
# After the tags come the marks of Magistral, Kimi, Gemma 4 and gpt-oss, the last also without its special tokens.
_OPENS = "|".join(
    [
        rf"(?i:<{_REASONING_TAG}>)",
        r"\[THINK\]",
        "◁think▷",
        r"<\|channel>thought",
        r"(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary)",
    ]
)
_CLOSES = "|".join(
    [
        rf"(?i:</{_REASONING_TAG}>)",
        r"\[/THINK\]",
        "◁/think▷",
        r"<channel\|>",
        r"<\|channel\|>final.{0,40}?<\|message\|>",
        "assistantfinal",
    ]
)
_REASONING_BLOCK = re.compile(rf"(?:{_OPENS}).*?(?:{_CLOSES}|\Z)", re.DOTALL)
_ANY_REASONING_TAG = re.compile(rf"{_OPENS}|(?P<closes>{_CLOSES})")
# Some chat templates open the block themselves, so that the reply holds only its end.
_UNOPENED_REASONING = re.compile(rf"\A.*(?:{_CLOSES})", re.DOTALL)

_TURN_LIST = r"\d{1,4}(?:\s*(?:,?\s*and|to|[、,，和与及至到~～/&–—-])\s*第?\d{1,4})*"
_CITATION = re.compile(rf"第\s*({_TURN_LIST})\s*轮|\bturns?\s*#?({_TURN_LIST})", re.IGNORECASE)
_CHINESE_DIGITS = "零一二三四五六七八九"
_CHINESE_CITATION = re.compile(r"第[零〇一二两三四五六七八九十百\d\s第、,，和与及至到~～—-]{1,40}轮")
_CHINESE_NUMBER = re.compile(r"[零〇一二两三四五六七八九十百]+")
_TURN_OR_RANGE = re.compile(r"(\d+)(?:\s*(?:to|[至到~～–—-])\s*第?(\d+))?")


def printable(text: str) -> str:
    """The text with control characters made visible, so that it cannot command a terminal."""
    if text.isprintable():
        return text
    return _CONTROL.sub(
        lambda found: chr(0x2400 + ord(found[0])) if found[0] < " " else "�", text.replace("\r\n", "\n")
    )


def without_reasoning(text: str) -> str:
    return _UNOPENED_REASONING.sub("", _REASONING_BLOCK.sub("", text))


def has_reasoning_tag(text: str) -> bool:
    return bool(_ANY_REASONING_TAG.search(text))


def without_leading_reasoning(text: str, *, may_quote_tags: bool = False) -> str:
    """For a reply that may quote a transcript. A tag within the answer hides nothing, so all the answer stays.

    With `may_quote_tags`, a closing tag alone is not taken for the end of a block that the chat template opened.
    """
    text = text.lstrip()
    first = _ANY_REASONING_TAG.search(text)
    if first and first["closes"] and not may_quote_tags:
        return text[first.end() :]
    while block := _REASONING_BLOCK.match(text):
        text = text[block.end() :].lstrip()
    return text


def _chinese_number(numeral: str) -> int:
    total, digit = 0, 0
    for character in numeral.replace("两", "二").replace("〇", "零"):
        if character in _CHINESE_DIGITS:
            digit = _CHINESE_DIGITS.index(character)
        else:
            total += (digit or 1) * (10 if character == "十" else 100)
            digit = 0
    return total + digit


def _in_digits(citation: re.Match[str]) -> str:
    def digits(numeral: re.Match[str]) -> str:
        # 第二三轮 means the second and the third.
        if "十" not in numeral[0] and "百" not in numeral[0]:
            return "、".join(str(_chinese_number(character)) for character in numeral[0])
        return str(_chinese_number(numeral[0]))

    return _CHINESE_NUMBER.sub(digits, citation[0])


def cited_turns(text: str) -> tuple[int, ...]:
    """The turns that a text cites, as in 第3、7轮, 第三轮 or turns 3–5."""
    turns: set[int] = set()
    for citation in _CITATION.finditer(_CHINESE_CITATION.sub(_in_digits, text)):
        for first, last in _TURN_OR_RANGE.findall(citation[1] or citation[2]):
            turns.update(range(int(first), int(last or first) + 1))
    return tuple(sorted(turns - {0}))


def estimated_tokens(text: str) -> int:
    """A rough count for any tokenizer: four ASCII characters, or one and a half others, to a token."""
    wide = (len(text.encode("utf-8", "replace")) - len(text)) // 2
    return round((len(text) - wide) / 4 + wide / 1.5)


@lru_cache(maxsize=4096)
def name_key(text: str) -> str:
    """A name as people vary it: case, width, spaces and punctuation make no difference."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def split_names(names: str) -> list[str]:
    return [name.strip() for name in re.split("[,，、;；]", names) if name.strip()]
