"""Which rubric a table of ratings is on. The same file always gets the same answer, or it would import twice.

A bare rubric is one that was made from a file's dimension names and a scale, and so has no wording.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from psiarena.errors import UsageError
from psiarena.formats.ratings.report import NeedsOption
from psiarena.formats.rubrics.reader import builtin_rubrics, load_rubric
from psiarena.language import _
from psiarena.rubric import ARENA_RUBRIC, MAX_LEVELS, SCALE_RUBRIC, FrozenRubric, Rubric
from psiarena.store import raters, ratings, rubrics
from psiarena.store.rating import rounds
from psiarena.store.study import Study
from psiarena.text import name_key
from psiarena.workflows.shared import lookup

_SCALE = re.compile(r"\s*(?P<low>-?\d{1,4})\s*(?:-|–|~|－|～|\.\.|to)\s*(?P<high>-?\d{1,4})\s*")


@dataclass(frozen=True)
class RubricChoice:
    rubric: FrozenRubric
    added_dimensions: list[str] | None = None  # set where an earlier bare rubric was widened for the file
    is_new_version: bool = False  # of an earlier bare rubric, whose ratings do not pool with these


def parse_scale(text: str) -> tuple[int, int]:
    """The lowest and the highest score."""
    if match := _SCALE.fullmatch(text):
        low, high = int(match["low"]), int(match["high"])
        if 0 < high - low < MAX_LEVELS:
            return low, high
    raise UsageError(
        _("“{text}” is not a scale.", text=text), _("Write the lowest and highest score, as in 1-5."), about="scale"
    )


def _bare_rubric(scale: str, labels: Collection[str]) -> Rubric:
    low, high = parse_scale(scale)
    # Of several spellings of one name, the first in sorted order is kept.
    spellings = {name_key(label) or label: label for label in sorted(labels, reverse=True)}
    return Rubric.on_scale(f"{SCALE_RUBRIC}{low}-{high}", list(spellings.values()), low, high)


def _count_known(rubric: Rubric, labels: Collection[str]) -> int:
    return sum(rubric.find(label) is not None for label in labels)


def _is_relied_on(study: Study, frozen: FrozenRubric) -> bool:
    """A round or a judge version needs exactly the dimensions that it began with."""
    in_a_round = any(round_.rubric == frozen.id for round_ in rounds.all_rounds(study))
    return in_a_round or any(rater.rubric_version == frozen.version for rater in raters.all_raters(study).values())


def _widen(study: Study, earlier: FrozenRubric, scale: str, labels: Collection[str]) -> RubricChoice:
    added = [label for label in labels if not earlier.rubric.find(label)]
    wider = _bare_rubric(scale, [*earlier.rubric.by_id, *added])
    ratings.widen_rubric(study, earlier.id, wider)
    return RubricChoice(FrozenRubric(earlier.id, wider.version, wider), added_dimensions=added)


def rubric_on_scale(study: Study, scale: str, labels: Collection[str]) -> RubricChoice:
    """The oldest bare rubric that has these dimensions. Failing that, one that has some of them gains the rest."""
    from_file = _bare_rubric(scale, labels)
    same_scale = [frozen for frozen in rubrics.all_rubrics(study) if frozen.rubric.name == from_file.name]
    overlapping = [frozen for frozen in same_scale if _count_known(frozen.rubric, labels) > 0]
    for frozen in overlapping:
        if _count_known(frozen.rubric, labels) == len(labels):
            return RubricChoice(frozen)
    if len(overlapping) == 1 and not _is_relied_on(study, overlapping[0]):
        return _widen(study, overlapping[0], scale, list(from_file.by_id))
    return RubricChoice(rubrics.freeze(study, from_file), is_new_version=bool(same_scale))


@cache
def _built_in() -> tuple[Rubric, ...]:
    """Ψ-Arena's comes first."""
    others = [name for name in builtin_rubrics() if name != ARENA_RUBRIC]
    return tuple(load_rubric(name) for name in [ARENA_RUBRIC, *others])


def candidate_rubrics(study: Study) -> list[Rubric]:
    """The study's by use, its bare ones by age, then the built-in ones."""
    worded = [frozen.rubric for frozen in lookup.rubrics_by_use(study) if not frozen.rubric.is_bare]
    bare = [frozen.rubric for frozen in rubrics.all_rubrics(study) if frozen.rubric.is_bare]
    return [*worded, *bare, *_built_in()]


def rubric_named(study: Study, rubric_cell: str, labels: Collection[str], *, only_one_in_file: bool) -> RubricChoice:
    """As an export's `rubric` column names it; with no name, the one that has most of these dimensions.

    Several bare rubrics in one file stay apart, as they were in the study that wrote it.
    """
    name, _at, version = rubric_cell.partition("@")
    candidates = candidate_rubrics(study)
    if name:
        candidates = [rubric for rubric in candidates if rubric.name == name and rubric.version.startswith(version)]
    if candidates:
        best = max(candidates, key=lambda rubric: _count_known(rubric, labels))
        return RubricChoice(rubrics.freeze(study, best))
    if not name.startswith(SCALE_RUBRIC):
        raise NeedsOption(
            _("The file was rated on rubric {name}, which this study lacks.", name=rubric_cell),
            _("Say what to read it as with --rubric or --scale."),
            about="rubric",
        )
    scale = name.removeprefix(SCALE_RUBRIC)
    from_file = _bare_rubric(scale, labels)
    if not only_one_in_file and from_file.version.startswith(version):
        return RubricChoice(rubrics.freeze(study, from_file))
    return rubric_on_scale(study, scale, labels)
