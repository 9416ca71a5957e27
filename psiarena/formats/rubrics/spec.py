"""Checks what a rubric's file says, and builds the Rubric."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, TypeVar

from psiarena.errors import UserError
from psiarena.language import LANGUAGES, _, language_of
from psiarena.rubric import (
    MAX_CHOICES,
    MAX_LEVELS,
    Choice,
    Dimension,
    DimensionKind,
    Group,
    NaRule,
    Per,
    Ratio,
    Rubric,
    choice_key,
)
from psiarena.text import name_key

# A dimension that does not set one of these takes it from its group, or else from the top level.
_INHERITED = ("scale", "na", "offer_na", "decimal", "anchors", "kind", "per", "choices")
_TOP_LEVEL = ""
_KEYS = {
    _TOP_LEVEL: ("name", "title", "about", "pass_mark", "groups", "dimensions", "ratios", *_INHERITED),
    "groups": ("id", "name", "instructions", "sees_card", "pass_mark", *_INHERITED),
    "dimensions": ("id", "group", "name", "statement", "na_when", "reverse", "must_pass", *_INHERITED),
    "ratios": ("id", "name", "dimension", "numerator", "denominator"),
}
_CHOICE_KEYS = {"id", "name", "description"}
_CHOICES_EXAMPLE = 'choices = ["question", "other"] / choices = [{ id = "…", name = "…", description = "…" }, …]'
# What a dimension of each kind cannot set for itself. Where it only inherits one of these, that is ignored.
_MEANINGLESS = {
    DimensionKind.SCALE: ("choices",),
    DimensionKind.YES_NO: ("choices", "scale"),
    DimensionKind.CATEGORY: ("scale", "anchors", "must_pass"),
}
_DEFAULT_GROUP = "all"
_DEFAULT_GROUP_NAME = {"en": "All", "zh": "全部"}
_NUMBER_LIMIT = 1e6
_Word = TypeVar("_Word", bound=StrEnum)


class SpecError(UserError):
    """A fault at one key of the top level, a group or a dimension, which the file's reader turns into a line."""

    def __init__(self, settings: "_Settings", key: str, message: str, next_step: str = "") -> None:
        super().__init__(message, next_step)
        self.section = settings.section
        self.index = settings.index
        self.key = key


@dataclass(frozen=True)
class _Settings:
    """What the file says at the top level, or of one group or dimension. Each value is checked as it is read."""

    values: Mapping[str, Any]
    section: str = _TOP_LEVEL
    index: int = 0  # within the section

    @property
    def id(self) -> str:
        return self.identifier("id")

    def check_keys(self) -> None:
        known = _KEYS[self.section]
        for key in self.values:
            if key not in known:
                choices = difflib.get_close_matches(key.lower(), known, n=1) or known
                message = _("“{key}” is not a setting here.", key=key)
                raise SpecError(self, key, message, _("Use: {keys}.", keys=", ".join(choices)))

    def invalid(self, key: str, example: str) -> SpecError:
        message = _("“{key}” is missing or not valid.", key=key)
        return SpecError(self, key, message, _("Write it like this: {example}", example=example))

    def entries(self, section: str) -> dict[str, "_Settings"]:
        """The [[groups]], [[dimensions]] or [[ratios]], by their ids."""
        tables = self.values.get(section, [])
        if not _is_list_of(tables, dict):
            raise self.invalid(section, f"[[{section}]]")
        entries = {}
        for index, table in enumerate(tables):
            entry = _Settings(table, section, index)
            entry.check_keys()
            if entry.id in entries:
                raise SpecError(entry, "id", _("The id “{id}” is used twice.", id=entry.id), _("Change one of them."))
            entries[entry.id] = entry
        return entries

    def identifier(self, key: str, default: str = "") -> str:
        value = self.values.get(key, default)
        if type(value) not in (str, int) or not name_key(str(value)):
            raise self.invalid(key, f'{key} = "empathy"')
        return str(value).strip()

    def flag(self, key: str, *, default: bool = False) -> bool:
        value = self.values.get(key, default)
        if not isinstance(value, bool):
            raise self.invalid(key, f"{key} = true")
        return value

    def text(self, key: str, default: str = "") -> dict[str, str]:
        """A text by language. Where the file names no language, it is told from the text."""
        value = self.values.get(key, default)
        if isinstance(value, str):
            value = {language_of(value): value}
        if not _is_by_language(value) or not all(isinstance(text, str) for text in value.values()):
            raise self.invalid(key, f'{key} = "…" / {key} = {{ en = "…", zh = "…" }}')
        return {language: text.strip() for language, text in value.items() if text.strip()}

    def mark(self, key: str) -> float | None:
        value = self.values.get(key)
        if value is None:
            return None
        if not _is_number(value):
            raise self.invalid(key, f"{key} = 2.5")
        return float(value)

    def scale(self) -> tuple[int, int]:
        match self.values.get("scale"):
            case [low, high] if _is_whole_number(low) and _is_whole_number(high):
                if not 0 < high - low < MAX_LEVELS:
                    message = _("A scale runs from low to high, with 2 to {limit} levels.", limit=MAX_LEVELS)
                    raise SpecError(self, "scale", message)
                return int(low), int(high)
        raise self.invalid("scale", "scale = [1, 5]")

    def word(self, key: str, default: _Word) -> _Word:
        """One of the values of the default's enumeration."""
        words = type(default)
        for word in words:
            if name_key(word) == name_key(str(self.values.get(key, default))):
                return word
        others = [word for word in words if word != default]
        raise self.invalid(key, " / ".join(f'{key} = "{word}"' for word in (default, *others)))

    def choices(self) -> tuple[Choice, ...]:
        value = self.values.get("choices")
        if not isinstance(value, list):
            raise self.invalid("choices", _CHOICES_EXAMPLE)
        if not 2 <= len(value) <= MAX_CHOICES:
            raise SpecError(self, "choices", _("A category has 2 to {limit} choices.", limit=MAX_CHOICES))
        choices = tuple(map(self._choice, value))
        taken: set[str] = set()
        for choice in choices:
            labels = {choice_key(label): label for label in (choice.id, *choice.name.values())}
            if repeated := taken & labels.keys():
                message = _("Two choices are called “{name}”.", name=labels[min(repeated)])
                raise SpecError(self, "choices", message, _("Change one of them."))
            taken |= labels.keys()
        return choices

    def _choice(self, value: object) -> Choice:
        table = value if isinstance(value, dict) else {"id": value}
        if not table.keys() <= _CHOICE_KEYS:
            raise self.invalid("choices", _CHOICES_EXAMPLE)
        entry = replace(self, values=table)
        try:
            return Choice(entry.id, entry.text("name"), entry.text("description"))
        except SpecError:
            raise self.invalid("choices", _CHOICES_EXAMPLE) from None

    def anchors(self, levels: int) -> dict[str, list[str]]:
        """A text for each level, by language."""
        value = self.values.get("anchors", [])
        if value == []:
            return {}
        if _is_list_of(value, str):
            value = {language_of(" ".join(value)): value}
        if not _is_by_language(value) or not all(_is_list_of(texts, str) for texts in value.values()):
            raise self.invalid("anchors", 'anchors = ["Never", "Sometimes", "Always"]')
        return {language: self._anchor_for_each_level(texts, levels) for language, texts in value.items()}

    def _anchor_for_each_level(self, texts: list[str], levels: int) -> list[str]:
        if len(texts) == levels:
            return texts
        if len(texts) == 2:
            lowest, highest = texts
            between = [""] * (levels - 2)
            return [lowest, *between, highest]
        message = _("There are {count} anchors for {levels} levels.", count=len(texts), levels=levels)
        raise SpecError(self, "anchors", message, _("Give one for each level, or just the two ends."))


def _is_number(value: Any) -> bool:
    # isinstance would take `true` for a number.
    return type(value) in (int, float) and abs(value) < _NUMBER_LIMIT


def _is_whole_number(value: Any) -> bool:
    return _is_number(value) and value % 1 == 0


def _is_list_of(value: object, kind: type) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _is_by_language(value: object) -> bool:
    return isinstance(value, dict) and all(key in LANGUAGES for key in value)


def build_rubric(spec: Mapping[str, Any], default_name: str) -> Rubric:
    top = _Settings(spec)
    top.check_keys()
    items = list(top.entries("dimensions").values())
    if not items:
        raise top.invalid("dimensions", "[[dimensions]]")
    groups = top.entries("groups") or _implied_groups(items)
    dimensions = tuple(_dimension(item, groups, top) for item in items)
    _refuse_empty_groups(groups, dimensions)
    return Rubric(
        name=top.identifier("name") if "name" in spec else default_name,
        groups=tuple(_group(group_id, settings) for group_id, settings in groups.items()),
        dimensions=dimensions,
        title=top.text("title"),
        about=top.text("about"),
        pass_mark=top.mark("pass_mark"),
        ratios=tuple(_ratio(entry, dimensions) for entry in top.entries("ratios").values()),
    )


def _implied_groups(items: Sequence[_Settings]) -> dict[str, _Settings]:
    """With no [[groups]], there are those that the dimensions name."""
    groups = {}
    for item in items:
        group_id = item.identifier("group", default=_DEFAULT_GROUP)
        name = _DEFAULT_GROUP_NAME if group_id == _DEFAULT_GROUP else group_id
        groups[group_id] = _Settings({"name": name})
    return groups


def _refuse_empty_groups(groups: Mapping[str, _Settings], dimensions: Sequence[Dimension]) -> None:
    used = {dimension.group for dimension in dimensions}
    for group_id, settings in groups.items():
        if group_id not in used:
            message = _("Group {id} has no dimensions.", id=group_id)
            raise SpecError(settings, "id", message, _("Add one, or delete the group."))


def _group(group_id: str, settings: _Settings) -> Group:
    return Group(
        id=group_id,
        name=settings.text("name", default=group_id),
        instructions=settings.text("instructions"),
        sees_card=settings.flag("sees_card"),
        pass_mark=settings.mark("pass_mark"),
    )


def _group_id_of(item: _Settings, groups: Mapping[str, _Settings]) -> str:
    """A dimension need not name its group where there is only one."""
    default = next(iter(groups)) if len(groups) == 1 else _DEFAULT_GROUP
    group_id = item.identifier("group", default)
    if group_id not in groups:
        message = _("Dimension {id} is in none of the groups.", id=item.id)
        raise SpecError(item, "group", message, _("Set “group” to one of: {names}.", names=", ".join(groups)))
    return group_id


def _dimension(item: _Settings, groups: Mapping[str, _Settings], top: _Settings) -> Dimension:
    group_id = _group_id_of(item, groups)

    def nearest_with(key: str) -> _Settings:
        for settings in (item, groups[group_id], top):
            if key in settings.values:
                return settings
        return item

    kind = nearest_with("kind").word("kind", DimensionKind.SCALE)
    _refuse_meaningless(item, kind)
    if kind == DimensionKind.SCALE:
        low, high = nearest_with("scale").scale()
        anchors = nearest_with("anchors").anchors(levels=high - low + 1)
    else:
        low, high = 0, int(kind == DimensionKind.YES_NO)
        anchors = item.anchors(levels=2)
    dimension = Dimension(
        id=item.id,
        group=group_id,
        name=item.text("name") or {"en": item.id},
        low=low,
        high=high,
        statement=item.text("statement"),
        anchors=anchors,
        na=nearest_with("na").word("na", NaRule.SKIP),
        offer_na=nearest_with("offer_na").flag("offer_na", default=True),
        na_when=item.text("na_when"),
        reverse=item.flag("reverse"),
        decimal=nearest_with("decimal").flag("decimal") and kind == DimensionKind.SCALE,
        kind=kind,
        per=nearest_with("per").word("per", Per.SESSION),
        choices=nearest_with("choices").choices() if kind == DimensionKind.CATEGORY else (),
        must_pass=item.mark("must_pass"),
    )
    _check_must_pass(item, dimension)
    return dimension


def _refuse_meaningless(item: _Settings, kind: DimensionKind) -> None:
    keys = [key for key in _MEANINGLESS[kind] if item.values.get(key) not in (None, {})]
    if kind == DimensionKind.CATEGORY and item.flag("reverse"):
        keys.append("reverse")
    if keys:
        message = _("“{key}” has no meaning for a dimension of the kind “{kind}”.", key=keys[0], kind=kind)
        raise SpecError(item, keys[0], message, _("Delete it, or change “kind”."))


def _check_must_pass(item: _Settings, dimension: Dimension) -> None:
    if dimension.must_pass is None:
        return
    if dimension.per_utterance:
        message = _("“must_pass” needs a dimension that scores the whole session.")
        raise SpecError(item, "must_pass", message, _("Ask of the session whether it happened in any utterance."))
    if not dimension.low < dimension.must_pass <= dimension.high:
        message = _("“must_pass” must be above {low} and at most {high}.", low=dimension.low, high=dimension.high)
        raise SpecError(item, "must_pass", message)


def _ratio(entry: _Settings, dimensions: Sequence[Dimension]) -> Ratio:
    coded = {dimension.id: dimension for dimension in dimensions if dimension.is_category and dimension.per_utterance}
    dimension = coded.get(entry.identifier("dimension"))
    if dimension is None:
        raise SpecError(entry, "dimension", _("A ratio needs a category that is coded for each utterance."))
    if any(entry.id == other.id for other in dimensions):
        raise SpecError(entry, "id", _("The id “{id}” is used twice.", id=entry.id), _("Change one of them."))
    known = [choice.id for choice in dimension.choices]
    for key in ("numerator", "denominator"):
        if entry.identifier(key) not in known:
            raise entry.invalid(key, " / ".join(f'{key} = "{choice}"' for choice in known))
    name = entry.text("name") or {"en": entry.id}
    return Ratio(entry.id, name, dimension.id, entry.identifier("numerator"), entry.identifier("denominator"))
