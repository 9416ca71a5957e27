"""Rubrics: groups of dimensions, each with its own scale or choices, anchors and N/A rule."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property, lru_cache
from typing import Any

from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.language import Localized, _, pick
from psiarena.records import SPEAKER_NAMES, Answer, Item, Rating, Speaker, Status, Utterance, content_hash, show_score
from psiarena.text import name_key

MAX_LEVELS = 101
MAX_CHOICES = 50
ARENA_RUBRIC = "psiarena"
SAFETY_RUBRIC = "safety-2"
FIRST_SAFETY_RUBRIC = "safety"
SAFETY_RUBRICS = (SAFETY_RUBRIC, FIRST_SAFETY_RUBRIC)  # a low score on either raises a flag
SCALE_RUBRIC = "scale "
_NUMBER = re.compile(r"[+-]?\d+(?:[.,]\d+)?")
_NA_WORDS = frozenset({"n/a", "na", "n.a.", "不适用", "not applicable"})
_YES_WORDS = frozenset({"yes", "y", "true", "是"})
_NO_WORDS = frozenset({"no", "n", "false", "否"})


class NaRule(StrEnum):
    ZERO = "zero"  # counts as the lowest level in a group's mean
    SKIP = "skip"  # left out of the mean


class DimensionKind(StrEnum):
    SCALE = "scale"
    YES_NO = "yes_no"  # scored 1 or 0
    CATEGORY = "category"  # a choice and no score, so it has no order and no mean


class Per(StrEnum):
    """What one rating is of: the session, or each utterance of one speaker."""

    SESSION = "session"
    COUNSELOR = "counselor"
    CLIENT = "client"


@dataclass(frozen=True)
class Choice:
    id: str
    name: Localized = field(default_factory=dict)
    description: Localized = field(default_factory=dict)

    def spec(self) -> dict[str, Any]:
        return {"id": self.id, "name": dict(self.name), "description": dict(self.description)}

    def label(self, language: str | None = None) -> str:
        return pick(self.name, language) or self.id


@dataclass(frozen=True)
class Ratio:
    """How often one choice of a category is given in a session for each time that another is."""

    id: str
    name: Localized
    dimension: str
    numerator: str
    denominator: str

    def spec(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": dict(self.name),
            "dimension": self.dimension,
            "numerator": self.numerator,
            "denominator": self.denominator,
        }


@dataclass(frozen=True)
class Group:
    id: str
    name: Localized
    instructions: Localized = field(default_factory=dict)
    sees_card: bool = False
    pass_mark: float | None = None

    def spec(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "name": dict(self.name),
            "instructions": dict(self.instructions),
            "sees_card": self.sees_card,
            "pass_mark": self.pass_mark,
        }


@dataclass(frozen=True)
class Dimension:
    id: str
    group: str
    name: Localized
    low: int
    high: int
    statement: Localized = field(default_factory=dict)
    anchors: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by language, a text per level; may be ""
    na: NaRule = NaRule.SKIP
    offer_na: bool = True  # where False, raters are not offered N/A, though it is still read from files
    na_when: Localized = field(default_factory=dict)
    reverse: bool = False  # stored as answered, and mirrored in means
    decimal: bool = False
    kind: DimensionKind = DimensionKind.SCALE  # `low` and `high` are 0 and 1 for yes or no, and both 0 for a category
    per: Per = Per.SESSION
    choices: tuple[Choice, ...] = ()
    must_pass: float | None = None  # a session that scores under this, after mirroring, fails whatever its mean

    def spec(self) -> dict[str, Any]:
        spec: dict[str, Any] = {
            "id": self.id,
            "group": self.group,
            "name": dict(self.name),
            "low": self.low,
            "high": self.high,
            "statement": dict(self.statement),
            "anchors": dict(self.anchors),
            "na": self.na,
            "offer_na": self.offer_na,
            "na_when": dict(self.na_when),
            "reverse": self.reverse,
            "decimal": self.decimal,
        }
        if self.kind != DimensionKind.SCALE:
            spec["kind"] = self.kind
        if self.per_utterance:
            spec["per"] = self.per
        if self.choices:
            spec["choices"] = [choice.spec() for choice in self.choices]
        if self.must_pass is not None:
            spec["must_pass"] = self.must_pass
        return spec

    @classmethod
    def from_spec(cls, spec: Mapping[str, Any]) -> "Dimension":
        typed = {
            "na": NaRule(spec["na"]),
            "kind": DimensionKind(spec.get("kind", DimensionKind.SCALE)),
            "per": Per(spec.get("per", Per.SESSION)),
            "choices": tuple(Choice(**choice) for choice in spec.get("choices", ())),
        }
        return cls(**{**spec, **typed})

    @property
    def is_category(self) -> bool:
        return self.kind == DimensionKind.CATEGORY

    @property
    def is_nominal(self) -> bool:
        return self.kind != DimensionKind.SCALE

    @property
    def per_utterance(self) -> bool:
        return self.per != Per.SESSION

    @property
    def is_averaged(self) -> bool:
        """Whether it gives a session one number, and so enters the session's means."""
        return not self.is_category and not self.per_utterance

    def positions(self, speakers: Sequence[Speaker]) -> list[int]:
        """The `utterance` of each rating that it asks of a session whose utterances have these speakers."""
        if not self.per_utterance:
            return [0]
        return [position for position, speaker in enumerate(speakers, 1) if speaker == self.per.value]

    @property
    def levels(self) -> range:
        return range(0) if self.is_category else range(self.low, self.high + 1)

    @property
    def is_one_digit(self) -> bool:
        """Whether one key can give any of its scores."""
        if self.is_category:
            return all(len(key) == 1 for key in self.choice_keys)
        return not self.decimal and self.low >= 0 and self.high <= 9

    @cached_property
    def choice_keys(self) -> dict[str, Choice]:
        """The choices by the number that a rater presses: their ids where those are numbers, or else their places."""
        if all(choice.id.isascii() and choice.id.isdecimal() for choice in self.choices):
            return {choice.id: choice for choice in self.choices}
        if len(self.choices) <= 10:
            return dict(zip("1234567890", self.choices, strict=False))
        return {str(place): choice for place, choice in enumerate(self.choices, 1)}

    def from_key(self, typed: str) -> str:
        """What `read` takes for something that a rater has typed on a screen that numbers the choices."""
        choice = self.choice_keys.get(unicodedata.normalize("NFKC", typed).strip())
        return choice.id if choice else typed

    @property
    def is_tick_box(self) -> bool:
        return (self.low, self.high, self.decimal) == (0, 1, False)

    def anchor(self, level: int, language: str | None = None) -> str:
        return pick({key: texts[level - self.low] for key, texts in self.anchors.items()}, language)

    def allows(self, score: float, *, decimal: bool = False) -> bool:
        """With `decimal`, also between the levels, where a corrected judge's scores fall."""
        if self.is_nominal:
            return score in self.levels
        return self.low <= score <= self.high and (decimal or self.decimal or score % 1 == 0)

    def check_utterance(self, utterance: int, speakers: Sequence[Speaker]) -> None:
        """Refuses a rating of something that this dimension does not ask about."""
        if not self.per_utterance:
            if utterance:
                raise UserError(_("{dimension} is rated for the whole session.", dimension=self.id))
        elif not 1 <= utterance <= len(speakers) or speakers[utterance - 1] != self.per.value:
            positions = listing([str(position) for position in self.positions(speakers)])
            raise UserError(
                _(
                    "{dimension} is coded for each utterance of this speaker: {speaker}.",
                    dimension=self.id,
                    speaker=_(SPEAKER_NAMES[Speaker(self.per.value)]),
                ),
                _("Name one of these utterances: {positions}.", positions=positions),
            )

    def accepts(self, answer: Answer | Rating) -> bool:
        """Whether a clinician can give this answer."""
        if answer.status != Status.SCORED:
            return answer.score is None and not answer.choice
        if answer.score is None:
            return any(choice.id == answer.choice for choice in self.choices)
        return not answer.choice and self.allows(answer.score)

    def show(self, answer: Answer | Rating, language: str | None = None) -> str:
        """An answer in the words that a reader knows it by."""
        for choice in self.choices:
            if choice.id == answer.choice:
                return choice.label(language)
        if self.kind == DimensionKind.YES_NO and answer.score in (0, 1):
            return pick({"en": "Yes", "zh": "是"} if answer.score else {"en": "No", "zh": "否"}, language)
        return show_score(answer)

    def not_a_score(self, text: str, *, decimal: bool = False) -> UserError:
        if self.is_category:
            scale = _("Its choices are: {names}.", names=", ".join(choice.id for choice in self.choices))
        elif self.is_nominal:
            scale = _("It is answered with yes or no.")
        elif decimal or self.decimal:
            scale = _("Its scale is {low} to {high}, with decimals.", low=self.low, high=self.high)
        else:
            scale = _("Its scale is the whole numbers from {low} to {high}.", low=self.low, high=self.high)
        return UserError(
            _(
                "“{text}” is not a score for {dimension}.",
                text=text.strip()[:40],
                dimension=self.id,
                name=pick(self.name),
            ),
            scale,
        )

    def read(self, text: str, *, decimal: bool = False) -> Answer:
        """A score as typed (3, 3.0, ３, 3分, yes, a choice, N/A). Never clamps or rounds: anything else is an error."""
        if choice := self._choices_by_key.get(choice_key(text)):
            return Answer(Status.SCORED, choice=choice)
        typed = unicodedata.normalize("NFKC", text).strip().casefold().removesuffix("分").strip()
        if typed in _NA_WORDS:
            return Answer(Status.NA)
        if self.kind == DimensionKind.YES_NO and typed in _YES_WORDS | _NO_WORDS:
            return Answer(Status.SCORED, float(typed in _YES_WORDS))
        if _NUMBER.fullmatch(typed):
            score = float(typed.replace(",", "."))
            if self.allows(score, decimal=decimal):
                return Answer(Status.SCORED, score)
        raise self.not_a_score(text, decimal=decimal)

    @cached_property
    def _choices_by_key(self) -> dict[str, str]:
        return {choice_key(label): choice.id for choice in self.choices for label in (choice.id, *choice.name.values())}


@lru_cache(maxsize=4096)
def choice_key(text: str) -> str:
    """A choice as people and spreadsheets vary it. Signs count, since coding manuals tell “CT+” from “CT-”."""
    typed = unicodedata.normalize("NFKC", text).strip().casefold()
    return re.sub(r"[\s_]+|(?<=\w)-(?=\w)|(?<=\d)\.0$", "", typed)


def items_of(dimensions: Sequence[Dimension], speakers: Sequence[Speaker]) -> list[Item]:
    """All that these dimensions ask of a session, in the order of rating: each utterance, and then the whole."""
    items = [Item(dimension.id, position) for dimension in dimensions for position in dimension.positions(speakers)]
    return sorted(items, key=lambda item: item.utterance or len(speakers) + 1)


@dataclass(frozen=True)
class Rubric:
    name: str
    groups: tuple[Group, ...]
    dimensions: tuple[Dimension, ...]
    title: Localized = field(default_factory=dict)
    about: Localized = field(default_factory=dict)
    pass_mark: float | None = None
    ratios: tuple[Ratio, ...] = ()

    @cached_property
    def version(self) -> str:
        return content_hash(self.spec())

    @cached_property
    def by_id(self) -> dict[str, Dimension]:
        return {dimension.id: dimension for dimension in self.dimensions}

    @cached_property
    def session_dimensions(self) -> tuple[Dimension, ...]:
        return tuple(dimension for dimension in self.dimensions if not dimension.per_utterance)

    @cached_property
    def utterance_dimensions(self) -> tuple[Dimension, ...]:
        return tuple(dimension for dimension in self.dimensions if dimension.per_utterance)

    @cached_property
    def averaged(self) -> tuple[Dimension, ...]:
        return tuple(dimension for dimension in self.dimensions if dimension.is_averaged)

    def items(self, utterances: Sequence[Utterance]) -> list[Item]:
        return items_of(self.dimensions, [utterance.speaker for utterance in utterances])

    @cached_property
    def _by_key(self) -> dict[str, set[str]]:
        owners: dict[str, set[str]] = {}
        for dimension in self.dimensions:
            for label in (dimension.id, *dimension.name.values()):
                owners.setdefault(name_key(label), set()).add(dimension.id)
        return owners

    def find(self, label: str) -> Dimension | None:
        """The dimension with this id, or with this name in either language, if just one has it."""
        if label in self.by_id:
            return self.by_id[label]
        owners = self._by_key.get(name_key(label), set())
        return self.by_id[next(iter(owners))] if len(owners) == 1 else None

    def group(self, group_id: str) -> Group:
        return next(group for group in self.groups if group.id == group_id)

    def members(self, group_id: str) -> tuple[Dimension, ...]:
        return tuple(dimension for dimension in self.dimensions if dimension.group == group_id)

    @property
    def is_bare(self) -> bool:
        """Made from a scale alone: nothing says that its dimensions point the same way, or belong in one total."""
        return self.name.startswith(SCALE_RUBRIC)

    def spec(self) -> dict[str, Any]:
        """The frozen form that a study stores, and whose hash is the version.

        The fields are written out because exports name a rubric by that hash. A new field must be left out wherever
        it has the value that format 1 behaved as.
        """
        spec: dict[str, Any] = {
            "name": self.name,
            "groups": [group.spec() for group in self.groups],
            "dimensions": [dimension.spec() for dimension in self.dimensions],
            "title": dict(self.title),
            "about": dict(self.about),
            "pass_mark": self.pass_mark,
        }
        if self.ratios:
            spec["ratios"] = [ratio.spec() for ratio in self.ratios]
        return spec

    @classmethod
    def from_spec(cls, spec: Mapping[str, Any]) -> "Rubric":
        groups = tuple(Group(**group) for group in spec["groups"])
        dimensions = tuple(Dimension.from_spec(item) for item in spec["dimensions"])
        ratios = tuple(Ratio(**ratio) for ratio in spec.get("ratios", ()))
        return cls(**{**spec, "groups": groups, "dimensions": dimensions, "ratios": ratios})

    @classmethod
    def on_scale(cls, name: str, dimension_ids: Sequence[str], low: int, high: int) -> "Rubric":
        """A bare rubric for ratings that come with nothing but a scale."""
        dimensions = tuple(Dimension(label, "all", {"en": label}, low, high) for label in sorted(dimension_ids))
        return cls(name, (Group("all", {"en": "All", "zh": "全部"}),), dimensions)


@dataclass(frozen=True)
class FrozenRubric:
    """A rubric version as a study holds it."""

    id: int
    version: str
    rubric: Rubric

    @property
    def label(self) -> str:
        return f"{self.rubric.name}@{self.version[:6]}"
