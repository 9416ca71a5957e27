"""Drawing a blind round: which sessions, with what probability, for whom and in what order."""

import math
import random
import secrets
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean

from psiarena.errors import UsageError, UserError
from psiarena.language import _
from psiarena.records import Kind, Session
from psiarena.round_records import Draw, Drawn, Purpose, Round
from psiarena.rubric import Dimension, FrozenRubric, Rubric
from psiarena.scoring import OVERALL, judge_sheets, session_means
from psiarena.store import raters, ratings, sessions
from psiarena.store.rating import frames, rounds
from psiarena.store.study import Study
from psiarena.text import name_key
from psiarena.workflows.rating.events import with_nothing_asked
from psiarena.workflows.rating.oversampling import FlaggedPart, flagged_part
from psiarena.workflows.rating.rounds import QueueEntry, enqueue
from psiarena.workflows.rating.timing import paces
from psiarena.workflows.shared import lookup, matching
from psiarena.workflows.shared.lookup import Scoring
from psiarena.workflows.shared.pack_file import refuse_pack

_BANDS = ("low", "middle", "high")
# What is drawn as one: a session, or in a matched round a subject's sessions.
Unit = tuple[Session, ...]


@dataclass(frozen=True)
class Design:
    runs: tuple[str, ...]
    size: int
    raters: tuple[str, ...]
    seed: int | None = None
    overlap: int | None = None  # sessions that every rater gets; the rest go to one each. The default is all.
    repeats: int = 0  # sessions that each rater meets a second time, unannounced
    assisted_share: float = 0  # of each rater's sessions, chosen at random, on which they see the judge
    unseen: bool = False  # draw only from sessions whose scores none of the raters has seen
    rubric: str | None = None
    dimensions: tuple[str, ...] = ()  # the ids or names of those to ask, or of their groups. The default is all.
    matched: bool = False  # draw subjects, each with a session from every run; `size` and `overlap` then count those
    flagged: int = 0  # of the sessions, at most so many come from those that the judge flagged. 0 is no oversampling.

    @property
    def shared(self) -> int:
        return self.size if self.overlap is None else self.overlap


@dataclass(frozen=True)
class Forecast:
    raters: tuple[str, ...]
    frame: int  # sessions that can be drawn
    already_seen: int  # of those, how many have had a score shown to one of the raters
    sessions_each: float
    minutes_per_session: int
    alpha_width: float
    timed_sessions: int  # those that the minutes were measured on; 0 where they are assumed
    dimensions: tuple[Dimension, ...]  # empty where all are asked
    flagged: FlaggedPart


def check_design(rater_names: Sequence[str], size: int, shared: int) -> None:
    names = {name.casefold() for name in rater_names}
    if not names or len(names) < len(rater_names):
        raise UsageError(
            _("A round needs raters, each named once."), _("Separate their names with commas."), about="raters"
        )
    if size < 1 or not 0 <= shared <= size:
        raise UsageError(_("The size must be at least 1, and the overlap no more than the size."), about="overlap")


def _named_dimensions(rubric: Rubric, label: str) -> tuple[Dimension, ...]:
    if dimension := rubric.find(label):
        return (dimension,)
    for group in rubric.groups:
        if name_key(label) in map(name_key, (group.id, *group.name.values())):
            return rubric.members(group.id)
    raise UserError(
        _("There is no dimension “{name}”.", name=label[:40]),
        _("Give its name, or an id such as {id}.", id=rubric.dimensions[0].id),
        about="dimensions",
    )


def _subset(rubric: Rubric, labels: Sequence[str]) -> tuple[str, ...]:
    """The ids of the dimensions to ask, in the rubric's order. It is empty where that is all of them."""
    named = {dimension.id for label in labels for dimension in _named_dimensions(rubric, label)}
    if len(named) == len(rubric.dimensions):
        return ()
    return tuple(dimension.id for dimension in rubric.dimensions if dimension.id in named)


def _already_assigned(
    study: Study, rater_ids: Collection[int], rubric: FrozenRubric, subset: Sequence[str]
) -> set[int]:
    """Practice sessions, and those on which one of these raters has been asked any of the same, or shown the judge."""
    taken = set()
    for task in rounds.assignments(study):
        is_theirs = task.purpose == Purpose.BLIND and task.rater in rater_ids and task.rubric == rubric.id
        asks_the_same = not subset or any(map(task.asks, subset))
        if task.purpose == Purpose.PRACTICE or (is_theirs and (asks_the_same or task.sees_judge)):
            taken.add(task.session)
    return taken


def _matched_frame(study: Study, design: Design, listed: Sequence[Session], taken: set[int]) -> list[Unit]:
    runs = list(dict.fromkeys(design.runs or lookup.run_names(study)))
    matching.require_several(runs)
    sets = matching.matched_sets(listed, runs)
    if not sets:
        raise matching.no_shared_subject()
    free = [one for one in sets if taken.isdisjoint(session.id for session in one)]
    if design.size > len(free):
        raise matching.too_few_subjects(len(free))
    return free


def _asked(rubric: Rubric, design: Design) -> list[Dimension]:
    return [rubric.by_id[key] for key in _subset(rubric, design.dimensions) or rubric.by_id]


def _frame(study: Study, design: Design) -> tuple[list[Unit], FrozenRubric, set[int]]:
    """What can be drawn, in an order that does not depend on how the study was filled; and what has been seen."""
    check_design(design.raters, design.size, design.shared)
    refuse_pack(study)
    listed = [session for session in lookup.sessions_of(study, design.runs) if session.utterance_count]
    ids = [session.id for session in listed]
    rubric = lookup.find_rubric(study, design.rubric, ids)
    known = {rater.id for name in design.raters if (rater := raters.find(study, name))}
    taken = _already_assigned(study, known, rubric, _subset(rubric.rubric, design.dimensions))
    seen = {exposure.session for exposure in ratings.exposures(study, ids) if exposure.rater in known}
    if design.unseen:
        taken |= seen
    taken |= with_nothing_asked(study, _asked(rubric.rubric, design), ids)
    if design.matched:
        frame = _matched_frame(study, design, listed, taken)
    else:
        frame = [(session,) for session in sorted(listed, key=lambda session: session.name) if session.id not in taken]
    if design.size > len(frame):
        raise UserError(
            _("There are only {count} sessions to draw from.", count=len(frame)),
            _(
                "Choose a smaller size. Sessions without a transcript, or already set for these raters or for practice, do not count."
            ),
            about="size",
        )
    return frame, rubric, seen & {session.id for session in chain(*frame)}


def _flagged_part(study: Study, design: Design, frame: Sequence[Unit], rubric: FrozenRubric) -> FlaggedPart:
    if not design.flagged:
        return FlaggedPart()
    if design.matched:
        raise UsageError(_("A round of matched sets cannot oversample flagged sessions."), about="flagged")
    subset = _subset(rubric.rubric, design.dimensions)
    return flagged_part(study, list(chain(*frame)), rubric, subset, wanted=design.flagged, size=design.size)


def forecast(study: Study, design: Design) -> Forecast:
    # Imported here so that numpy stays off the app's start-up.
    from psiarena.calibration import expected_alpha_width

    units, rubric, seen = _frame(study, design)
    frame = list(chain(*units))
    people, single = len(design.raters), design.size - design.shared
    # Precisions add, and the width goes with one over the root of the precision.
    parts = [(design.shared, people), (single, 1)]
    precision = sum(count / (expected_alpha_width(1000, clinicians) ** 2 * 1000) for count, clinicians in parts)
    each = (design.shared + single / people) * len(units[0]) + design.repeats
    width = min(2.0, (precision * max(1 - design.assisted_share, 1e-9)) ** -0.5)
    subset = _subset(rubric.rubric, design.dimensions)
    pace = paces(study).overall
    utterances = fmean(session.utterance_count for session in frame)
    return Forecast(
        raters=design.raters,
        frame=len(frame),
        already_seen=len(seen),
        sessions_each=each,
        minutes_per_session=math.ceil(pace.minutes(utterances, _asked(rubric.rubric, design))),
        alpha_width=width,
        timed_sessions=pace.timed_sessions,
        dimensions=tuple(rubric.rubric.by_id[key] for key in subset),
        flagged=_flagged_part(study, design, units, rubric),
    )


def _judge_means(study: Study, scoring: Scoring) -> dict[int, float | None]:
    """The judge's overall mean for each session of a run."""
    ids = [session.id for session in lookup.sessions_of(study, [scoring.run])]
    stored = ratings.select(study, sessions=ids, rubric=scoring.rubric.id, raters=[scoring.judge_id or 0], text=False)
    sheets = judge_sheets(stored, scoring.judge_id)
    return {session: session_means(scoring.rubric.rubric, sheet)[OVERALL] for session, sheet in sheets.items()}


def _score_bands(study: Study, frame: Sequence[Session], rubric: FrozenRubric) -> dict[int, str]:
    """Thirds of the judge's overall mean, within each run."""
    bands: dict[int, str] = {}
    for run in {session.run_name for session in frame}:
        means = _judge_means(study, lookup.scoring_of(study, run, rubric=rubric.label))
        ranked = sorted((mean, s.name, s.id) for s in frame if (mean := means.get(s.id)) is not None)
        bands |= {key: _BANDS[rank * len(_BANDS) // len(ranked)] for rank, (_mean, _name, key) in enumerate(ranked)}
    return bands


def _stratum(session: Session, bands: Mapping[int, str]) -> tuple[str, ...]:
    return session.run_name, bands.get(session.id, "unjudged"), session.theme


def systematic(strata: Mapping[Unit, tuple[str, ...]], size: int, chance: random.Random) -> list[Unit]:
    """Evenly spaced draws from a random start, through sessions sorted by stratum and shuffled within each.

    Every stratum gets its share to within one session, however many there are, and every session has the same chance.
    """
    ordered = sorted(strata, key=lambda unit: (strata[unit], chance.random()))
    start = chance.randrange(len(ordered))
    return [ordered[(start + step * len(ordered)) // size] for step in range(size)]


def _choose(
    strata: Mapping[Unit, tuple[str, ...]], size: int, flagged: FlaggedPart, chance: random.Random
) -> dict[Unit, float]:
    """What is drawn, each with its inclusion probability. The flagged sessions and the rest are drawn apart."""
    chosen: dict[Unit, float] = {}
    for is_flagged, count in ((True, flagged.size), (False, size - flagged.size)):
        part = {unit: stratum for unit, stratum in strata.items() if (unit[0].id in flagged.sessions) == is_flagged}
        if count:
            chosen |= dict.fromkeys(systematic(part, count, chance), count / len(part))
    return chosen


def _queue(own: Sequence[Session], design: Design, chance: random.Random) -> list[QueueEntry]:
    sees_judge = set(chance.sample(own, round(design.assisted_share * len(own))))
    queue = [QueueEntry(session.id, sees_judge=session in sees_judge) for session in chance.sample(own, len(own))]
    # Repeats come from the start of the queue and go into its last third, so that the first answers have faded.
    blind = [entry for entry in queue if not entry.sees_judge]
    if design.repeats > len(blind):
        raise UsageError(_("There are more repeats than a rater has blind sessions."), about="repeats")
    for original in blind[: design.repeats]:
        earliest = max(queue.index(original) + 1, 2 * len(queue) // 3)
        queue.insert(chance.randint(earliest, len(queue)), QueueEntry(original.session, repeat=1))
    return queue


def _queues(chosen: Sequence[Unit], shared: set[Unit], design: Design, chance: random.Random) -> list[list[QueueEntry]]:
    """One for each rater: the shared sessions and their part of the rest, each in an order of their own."""
    single = [unit for unit in chosen if unit not in shared]
    queues = []
    orders: list[list[int]] = []
    for index in range(len(design.raters)):
        own = list(chain(*(unit for unit in chosen if unit in shared), *single[index :: len(design.raters)]))
        # A short queue has few orders, so two raters could get the same one by chance.
        candidates = [_queue(own, design, chance) for _attempt in range(len(design.raters) + 5)]
        unused = [queue for queue in candidates if [entry.session for entry in queue] not in orders]
        queues.append((unused or candidates)[0])
        orders.append([entry.session for entry in queues[-1]])
    return queues


def draw(study: Study, design: Design) -> Round:
    seed = secrets.randbelow(10**6) if design.seed is None else design.seed
    chance = random.Random(seed)
    with study.transaction():
        frame, rubric, _seen = _frame(study, design)
        bands = _score_bands(study, list(chain(*frame)), rubric)
        # A matched set has the stratum of its session in the first run.
        strata = {unit: _stratum(unit[0], bands) for unit in frame}
        flagged = _flagged_part(study, design, frame, rubric)
        probabilities = _choose(strata, design.size, flagged, chance)
        chosen = list(probabilities)
        shared = set(systematic({unit: strata[unit] for unit in chosen}, design.shared, chance))
        record = Draw(
            runs=design.runs,
            size=design.size * len(frame[0]),
            raters=len(design.raters),
            seed=seed,
            overlap=design.overlap and design.overlap * len(frame[0]),
            repeats=design.repeats,
            assisted_share=design.assisted_share,
            unseen=design.unseen,
            rubric=design.rubric,
            frame=dict(Counter(session.run_name for session in chain(*frame))),
            # A card that only some sessions have would tell a loaded session from its rewrite.
            show_cards=all(sessions.card_text(study, session.id) for session in chain(*chosen)),
            matched=design.matched,
            flagged=flagged.size,
            flagged_frame=len(flagged.sessions),
        )
        new_round = rounds.add(study, Purpose.BLIND, rubric.id, record, _subset(rubric.rubric, design.dimensions))
        drawn = [Drawn(s.id, " / ".join(_stratum(s, bands)), probabilities[unit]) for unit in chosen for s in unit]
        frames.add_flagged(study, new_round.id, flagged.sessions)
        rounds.add_drawn(study, new_round.id, drawn)
        for name, queue in zip(design.raters, _queues(chosen, shared, design, chance), strict=True):
            enqueue(study, new_round, raters.ensure(study, name, Kind.HUMAN), queue)
    return new_round
