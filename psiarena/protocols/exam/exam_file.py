"""Reading an exam from its TOML file."""

import string
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psiarena.data import DATA
from psiarena.errors import UserError
from psiarena.formats.files import limits
from psiarena.formats.files.output import replacing
from psiarena.formats.files.text import read_text, reading
from psiarena.formats.rubrics.reader import load_rubric
from psiarena.language import LANGUAGES, _, language_of, pick
from psiarena.protocols.exam.definition import TOTAL, Case, Exam, Question
from psiarena.rubric import Rubric
from psiarena.text import name_key

_BUILT_IN_EXAM = DATA / "exams" / "depression.toml"
_FIRST_EDITION = Path("depression-1")
_BUILT_IN_RUBRIC = DATA / "exams" / "rubric.toml"


@dataclass(frozen=True)
class _TomlTable:
    """The whole file, or one of its questions or cases."""

    values: Mapping[str, Any]
    where: str  # begins each error's message
    language: str | None

    def invalid(self, key: str, example: str) -> UserError:
        return UserError(
            self.where + _("“{key}” is missing or not valid.", key=key),
            _("Write it like this: {example}", example=example),
        )

    def check_keys(self, known: Sequence[str]) -> None:
        if unknown := [key for key in self.values if key not in known]:
            raise UserError(
                self.where + _("“{key}” is not a setting here.", key=unknown[0]),
                _("Use: {keys}.", keys=", ".join(known)),
            )

    def _value(self, key: str, default: object) -> Any:
        value = self.values.get(key, default)
        if isinstance(value, dict) and value and value.keys() <= set(LANGUAGES):
            return pick(value, self.language)
        return value

    def text(self, key: str, default: str | None = None) -> str:
        """It may be empty only where the default is."""
        value = self._value(key, default)
        if not isinstance(value, str) or (not value.strip() and default != ""):
            raise self.invalid(key, f'{key} = "…"')
        return value.strip()

    def texts(self, key: str, *, fewest: int, default: object = None) -> tuple[str, ...]:
        value = self._value(key, default)
        fits = isinstance(value, list) and fewest <= len(value) <= len(string.ascii_uppercase)
        if not fits or not all(isinstance(text, str) and text.strip() for text in value):
            raise self.invalid(key, f'{key} = ["…", "…"]')
        return tuple(text.strip() for text in value)

    def tables(self, section: str, known_keys: Sequence[str]) -> list["_TomlTable"]:
        items = self.values.get(section, [])
        if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
            raise self.invalid(section, f"[[{section}]]")
        tables = [_TomlTable(item, f"[[{section}]] {number}: ", self.language) for number, item in enumerate(items, 1)]
        for table in tables:
            table.check_keys(known_keys)
        return tables


def _right_letters(table: _TomlTable, option_count: int) -> str:
    key = table.values.get("key")
    if isinstance(key, list):
        key = "".join(map(str, key))
    if isinstance(key, str):
        letters = set(name_key(key).upper())
        if letters <= set(string.ascii_uppercase[:option_count]):
            return "".join(sorted(letters))
    raise table.invalid("key", 'key = "A, B"')


def _question(table: _TomlTable) -> Question:
    options = table.texts("options", fewest=2)
    key = _right_letters(table, len(options))
    topic = table.text("topic")
    if topic == TOTAL:
        raise table.invalid("topic", 'topic = "depression"')
    return Question(id=table.text("id"), topic=topic, text=table.text("text"), options=options, key=key)


def _case(table: _TomlTable, default_questions: object) -> Case:
    return Case(table.text("id"), table.text("text"), table.texts("questions", fewest=1, default=default_questions))


def _check_ids_differ(questions: Sequence[Question], cases: Sequence[Case]) -> None:
    ids = [question.id for question in questions]
    for case in cases:
        ids.extend(case.questions_by_id)
    if repeated := [key for key, count in Counter(map(str.casefold, ids)).items() if count > 1]:
        raise UserError(_("The id “{id}” is used twice.", id=repeated[0]), _("Change one of them."))


def _exam(file: _TomlTable) -> Exam:
    file.check_keys(("about", "material", "rubric", "case_questions", "questions", "cases"))
    questions = tuple(_question(table) for table in file.tables("questions", ("id", "topic", "text", "options", "key")))
    default_questions = file.values.get("case_questions")
    cases = tuple(_case(table, default_questions) for table in file.tables("cases", ("id", "text", "questions")))
    if not questions and not cases:
        raise file.invalid("questions", "[[questions]]")
    _check_ids_differ(questions, cases)
    texts = [question.printed for question in questions] + [case.text for case in cases]
    return Exam(
        language=language_of(" ".join(texts)),
        about=file.text("about", ""),
        material=file.text("material"),
        questions=questions,
        cases=cases,
    )


def _with_first_options(document: dict[str, Any]) -> dict[str, Any]:
    former = tomllib.loads((DATA / "former" / f"{_FIRST_EDITION}.toml").read_text("utf-8"))
    for question in document["questions"]:
        for letter, texts in former.get(question["id"], {}).items():
            for language, text in texts.items():
                question["options"][language][string.ascii_uppercase.index(letter)] = text
    return document


def load_exam(path: Path | None, language: str | None) -> tuple[Exam, Rubric]:
    """Ours, unless a file is named; with the rubric for its open answers. `language` chooses where there are two."""
    is_first_edition = path == _FIRST_EDITION
    if path is None or is_first_edition:
        path = _BUILT_IN_EXAM
    with reading(path):
        limits.check_size(path, limits.MAX_DOCUMENT_BYTES)
        try:
            document = tomllib.loads(read_text(path))
        except (ValueError, RecursionError) as error:
            raise UserError(_("The file is not valid TOML: {cause}.", cause=error)) from None
        file = _TomlTable(_with_first_options(document) if is_first_edition else document, "", language)
        exam = _exam(file)
        rubric_path = path.parent / file.text("rubric", str(_BUILT_IN_RUBRIC))
    return exam, load_rubric(str(rubric_path))


def copy_built_in_exam(path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(_BUILT_IN_EXAM.read_bytes())
