"""What a client's profile holds, what its parts are called, and how it is written as a role card."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from psiarena.data import DATA
from psiarena.language import Localized, pick
from psiarena.text import name_key

SYMPTOMS = "symptoms"
TEXTS = ("background", "problem", "reasons", "speech")
TRAITS = ("openness", "conscientiousness", "extraversion", "agreeableness", "neuroticism")
FIELDS = (*TEXTS, SYMPTOMS, *TRAITS)
LEVELS = ("low", "medium", "high")
UNKNOWN = "unknown"
_AFTER_LEVEL = re.compile(r"[.,;:(，。；：（]| [–—-] ")  # as in “high (worries a lot)”
_BETWEEN_SYMPTOMS = re.compile(r"[\n,;，；、]")


@dataclass(frozen=True)
class _Term:
    name: Localized
    spellings: frozenset[str]  # all that is read as this term, as name keys


@cache
def _terms(kind: str) -> dict[str, _Term]:
    """The fields, the levels or the symptoms, by id."""
    terms = {}
    for key, entry in tomllib.loads((DATA / "cast" / "profile.toml").read_text("utf-8"))[kind].items():
        name = {"en": entry["en"], "zh": entry["zh"]}
        spellings = [key, *name.values(), *entry.get("also", ())]
        terms[key] = _Term(name, frozenset(map(name_key, spellings)))
    return terms


def _label(kind: str, key: str, language: str | None) -> str:
    """What is not one of ours, such as a symptom in a clinician's words, stays as it is."""
    term = _terms(kind).get(key)
    return pick(term.name, language) if term else key


def _id_of(kind: str, text: str) -> str | None:
    spelling = name_key(text)
    return next((key for key, term in _terms(kind).items() if spelling in term.spellings), None)


def field_label(field: str, language: str | None = None) -> str:
    return _label("fields", field, language)


def level_label(level: str, language: str | None = None) -> str:
    return _label("levels", level, language)


def field_named(text: str) -> str | None:
    return _id_of("fields", text)


def symptom_labels(language: str) -> list[str]:
    return [pick(term.name, language) for term in _terms(SYMPTOMS).values()]


def symptoms_of(fields: Mapping[str, str]) -> list[str]:
    return fields.get(SYMPTOMS, "").splitlines()


def field_text(fields: Mapping[str, str], key: str, language: str | None = None) -> str:
    """A field's value as a reader sees it; empty where the profile lacks it."""
    if key not in fields:
        return ""
    if key == SYMPTOMS:
        return "; ".join(_label(SYMPTOMS, symptom, language) for symptom in symptoms_of(fields))
    if key in TRAITS:
        return level_label(fields[key], language)
    return fields[key]


def as_card(fields: Mapping[str, str], language: str) -> str:
    colon = "：" if language == "zh" else ": "
    return "\n".join(
        f"{field_label(key, language)}{colon}{field_text(fields, key, language)}" for key in FIELDS if key in fields
    )


def _is_blank(text: str) -> bool:
    return not name_key(text) or _id_of("levels", text) == UNKNOWN


def _symptom_ids(text: str) -> list[str]:
    names = [name.strip(" -*•.。") for name in _BETWEEN_SYMPTOMS.split(text)]
    return list(dict.fromkeys(_id_of(SYMPTOMS, name) or name for name in names if not _is_blank(name)))


def normalized(written: Mapping[str, str]) -> dict[str, str]:
    """Our symptoms and levels by id, so that profiles compare across languages. Other words are kept as written."""
    fields = {key: written[key].strip() for key in FIELDS if not _is_blank(written.get(key, ""))}
    for trait in fields.keys() & TRAITS:
        level = _AFTER_LEVEL.split(fields[trait])[0]
        fields[trait] = _id_of("levels", level) or fields[trait]
    if symptoms := _symptom_ids(fields.pop(SYMPTOMS, "")):
        fields[SYMPTOMS] = "\n".join(symptoms)
    return fields
