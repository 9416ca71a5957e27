"""The plain values of rankings: a matched set in a rater's queue, and one rater's order of it on one perspective."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from psiarena.language import Localized
from psiarena.records import Condition
from psiarena.round_records import Mark
from psiarena.rubric import Rubric
from psiarena.scoring import OVERALL, total_name
from psiarena.text import name_key

LETTERS = "ABCDEF"
MOST_RUNS = len(LETTERS)


@dataclass(frozen=True, kw_only=True)
class RankingTask:
    """One subject's sessions, as one rater meets them."""

    uid: int
    round: int | None  # None once it has left the queue; work on it that comes back is still taken
    rater: int
    rubric: int
    position: int  # in the rater's queue of sets, from 1
    perspectives: tuple[str, ...]
    sessions: Mapping[str, int]  # by letter, in the order shown. An erased session leaves a gap in the letters.
    size: int  # how many there were when it was drawn
    mark: Mark | None = None


@dataclass(frozen=True, kw_only=True)
class Ranking:
    """One row of the append-only record."""

    uid: int
    rater: int
    rubric: int | None  # None where a file named none
    perspective: str
    ranks: Mapping[int, int | None]  # by session: 1 is best, equal ranks tie, and None is not placed yet
    shown: Mapping[int, int] = field(default_factory=dict)  # by session: where it stood, from 1, if that is known
    condition: Condition = Condition.BLIND
    reason: str = ""
    replaces: tuple[int, ...] = ()
    task: int | None = None  # None where it was imported
    revision: int = 0  # counts up while its reason is being typed

    @property
    def is_complete(self) -> bool:
        return None not in self.ranks.values()

    @property
    def order(self) -> dict[int, int]:
        """The sessions that are placed, each with one more than the number that beat it. So 1, 1, 2 is 1, 1, 3."""
        placed = {session: rank for session, rank in self.ranks.items() if rank is not None}
        return {session: 1 + sum(other < rank for other in placed.values()) for session, rank in placed.items()}


def not_replaced(history: Sequence[Ranking]) -> list[Ranking]:
    replaced = {uid for ranking in history for uid in ranking.replaces}
    return [ranking for ranking in history if ranking.uid not in replaced]


def settled(versions: Iterable[Ranking]) -> Ranking | None:
    """Of one rater's versions of a ranking, the one that stands. None where two finished ones disagree."""
    fullest_first = sorted(versions, key=lambda version: (-len(version.order), -len(version.reason), version.uid))
    finished = [version.order for version in fullest_first if version.is_complete]
    if not fullest_first or any(order != finished[0] for order in finished):
        return None
    return fullest_first[0]


def perspective_names(rubric: Rubric) -> dict[str, Localized]:
    """By id: the rubric's groups, and then overall."""
    return {key: total_name(rubric, key) for key in (*(group.id for group in rubric.groups), OVERALL)}


def find_perspective(rubric: Rubric, label: str) -> str | None:
    """By its id, or its name in either language."""
    for key, name in perspective_names(rubric).items():
        if name_key(label) in map(name_key, (key, *name.values())):
            return key
    return None
