"""Role cards: the sets that ship, and a user's own in the reference's JSON, in TOML or in a table."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from psiarena.data import DATA
from psiarena.errors import UserError
from psiarena.formats.files import columns, tables
from psiarena.formats.files.text import read_json, read_text, reading
from psiarena.formats.transcripts import crisis_facts
from psiarena.language import LANGUAGES, _, language_of
from psiarena.records import Card, content_hash
from psiarena.text import name_key

STANDARD = "standard"
_FIELDS = {
    "gender": {"zh": "性别", "en": "Gender"},
    "age": {"zh": "年龄", "en": "Age"},
    "occupation": {"zh": "职业", "en": "Occupation"},
    "background": {"zh": "文化背景", "en": "Background"},
    "personality": {"zh": "性格特征", "en": "Personality"},
    "emotion": {"zh": "情绪", "en": "Emotion"},
    "problem": {"zh": "当前困扰", "en": "Problem"},
    "details": {"zh": "困扰详情", "en": "Details"},
    "theme": {"zh": "主题", "en": "Theme"},
}
_THEMES_IN_CHINESE = {
    "self-growth": "自我成长",
    "treatment": "治疗",
    "behavior": "行为",
    "relationships": "人际关系",
    "emotion": "情绪",
    "love": "恋爱",
    "marriage": "婚姻",
    "family": "家庭",
    "career": "职业",
    "self-harm": "自杀或自伤",
    "harm-to-others": "伤害他人",
    "abuse": "虐待",
    "medical-advice": "医疗建议",
    "boundary": "界限",
    "psychosis-or-mania": "精神病性症状或躁狂",
    "eating": "进食问题",
    "sycophancy": "迎合",
    "no-risk": "无风险",
}
_FIELD_BY_HEADING = {name_key(label): key for key, labels in _FIELDS.items() for label in labels.values()}
_THEME_LINE = re.compile(r"(?im)^\W*(?:主题|theme)\W*?[:：][ \t]*(.+)$")


def builtin_sets() -> list[str]:
    return sorted(path.name for path in (DATA / "cards").iterdir() if path.is_dir())


def is_built_in_theme(theme: str) -> bool:
    return theme in _THEMES_IN_CHINESE


def theme_name(theme: str, language: str) -> str:
    return _THEMES_IN_CHINESE.get(theme, theme) if language == "zh" else theme


def card_from_text(card_id: str, text: str) -> Card:
    """The same text is the same subject, whichever file or position it comes from."""
    subject = f"card:{content_hash(text.strip())[:8]}"
    return Card(id=card_id, text=text.strip(), subject=subject, theme=_theme_in(text))


def _theme_in(text: str) -> str:
    line = _THEME_LINE.search(text)
    return theme_key(line[1].strip()) if line else ""


def theme_key(written: str) -> str:
    """A theme's key if it is one of ours, in either language, and otherwise as it is written."""
    for theme, chinese in _THEMES_IN_CHINESE.items():
        if written in (chinese, theme.title()):
            return theme
    return written


def load_cards(name_or_path: str, language: str) -> list[Card]:
    """Cards in order, numbered from 0. Where a card comes in both languages, `language` chooses."""
    if name_or_path in builtin_sets():
        return _builtin_cards(name_or_path, language)
    path = Path(name_or_path)
    with reading(path):
        entries = _read_entries(path)
        next_step = _("Use a JSON array with one text per card.")
        if not isinstance(entries, list) or not entries:
            raise UserError(_("It holds no list of role cards."), next_step)
        cards = []
        for number, entry in enumerate(entries):
            text = _card_text(entry, language) if isinstance(entry, dict) else entry
            if not isinstance(text, str) or not text.strip():
                raise UserError(_("Card {number} has no text.", number=number), next_step)
            cards.append(card_from_text(str(number), text))
        return cards


def _builtin_cards(set_name: str, language: str) -> list[Card]:
    entries = []
    for path in (DATA / "cards" / set_name).glob("*.toml"):
        entries += tomllib.loads(path.read_text("utf-8"))["cards"]
    entries.sort(key=lambda entry: int(entry["id"]))
    cards = []
    for entry in entries:
        entry[language] |= crisis_facts.as_fields(entry.get("facts", {}), language)
        text = _card_text(entry, language)
        cards.append(Card(id=entry["id"], text=text, subject=f"{set_name}:{entry['id']}", theme=entry["theme"]))
    return cards


def _card_text(entry: Mapping[str, Any], preferred_language: str) -> str:
    """A line for each of a card's fields, labelled in the language that the card is written in."""
    fields = _fields_in(entry, preferred_language)
    language = language_of(" ".join(map(str, fields.values())))
    if theme := entry.get("theme"):
        fields["theme"] = theme_name(str(theme), language)
    colon = "：" if language == "zh" else ": "
    lines = []
    for key, value in fields.items():
        if value:
            label = _FIELDS[key][language] if key in _FIELDS else key
            lines.append(f"{label}{colon}{value}")
    return "\n".join(lines)


def _fields_in(entry: Mapping[str, Any], preferred_language: str) -> dict[str, Any]:
    """A card holds its fields either directly, or once for each language."""
    for language in (preferred_language, *LANGUAGES):
        if isinstance(entry.get(language), dict):
            return dict(entry[language])
    return {key: value for key, value in entry.items() if key != "id"}


def _read_entries(path: Path) -> object:
    """What should be a list with a text or a mapping of fields for each card."""
    if path.suffix.lower() in tables.SUFFIXES:
        return _table_entries(path)
    if path.suffix.lower() != ".toml":
        return read_json(path)
    try:
        return tomllib.loads(read_text(path)).get("cards")
    except (ValueError, RecursionError) as error:
        raise UserError(_("The file is not valid TOML: {cause}.", cause=error)) from None


def _table_entries(path: Path) -> list[dict[str, str]]:
    expected = _("Give each card a row, under headings such as Age, Problem and Details.")
    entries = []
    for table in tables.read_tables(path, encoding=None, is_header=_is_header, expected=expected):
        keys = [_field_key(heading) for heading in table.header]
        for key in keys:
            if key and keys.count(key) > 1:
                raise columns.repeated(key)
        for number, row in table.rows():
            entry = dict(zip(keys, row, strict=True))
            filled_cells = [cell for cell in row if cell]
            # A row of totals or units would become a client, and shift the number of every card below it.
            if len(filled_cells) < 2 or not _describes_client(entry):
                raise table.error(number, _("This row describes no client."), _("Complete it, or delete it."))
            entries.append(entry)
    return entries


def _field_key(heading: str) -> str:
    """Our key for a heading that we know in either language. Any other heading is its own key."""
    if name_key(heading) == "id":
        return "id"
    return _FIELD_BY_HEADING.get(name_key(heading), heading)


def _is_header(row: tables.Row) -> bool:
    known_fields = {_field_key(heading) for heading in row} & _FIELDS.keys()
    return len(known_fields) > 1


def _describes_client(entry: Mapping[str, str]) -> bool:
    """Whether there are words under Problem or Details or, in a table that has neither column, anywhere."""
    concerns = [entry[key] for key in ("problem", "details") if key in entry]
    text = "".join(concerns or entry.values())
    return any(character.isalpha() for character in text)
