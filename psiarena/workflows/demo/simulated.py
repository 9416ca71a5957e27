"""Two runs of random scores, since a dozen written sessions are too few for any verdict or correction.

They have no transcripts. Each dimension is given one of the faults that a real judge or rubric can have.
"""

import csv
import io
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from psiarena.formats.files.output import write_text
from psiarena.formats.rubrics.reader import load_rubric
from psiarena.formats.transcripts.cards import load_cards
from psiarena.records import Card
from psiarena.rubric import ARENA_RUBRIC, Dimension
from psiarena.run_settings import FeedbackBasis, Mode, RunSettings
from psiarena.store import about, runs, sessions
from psiarena.store.study import Study
from psiarena.workflows.analysis.score_table import SIMULATED_RUNS
from psiarena.workflows.importing.ratings.options import RatingOptions
from psiarena.workflows.importing.ratings.table import import_ratings
from psiarena.workflows.shared import lookup

JUDGE = "demo-judge"
_BASELINE = "simulated-baseline"
_REWRITE = "simulated-rewrite"
_CLIENTS = 60
_RATED = 40  # in each run
CLINICIANS = ("example-a", "example-b")
_SEED = 1
_LABEL = "Simulated: a random number. 模拟数据：随机生成。"
# All sizes are shares of a dimension's scale.
_RUN_MEANS = {_BASELINE: 0.62, _REWRITE: 0.73}
_THEME_EFFECTS = {"treatment": -0.12, "marriage": -0.06, "career": 0.06, "self-growth": 0.08}


@dataclass(frozen=True)
class _Raters:
    """How the judge and the clinicians score one dimension."""

    judge_bias: float = 0
    judge_guesses: bool = False
    clinician_noise: float = 0.09
    never_applies: bool = False


_GENEROUS = _Raters(judge_bias=0.2)
_FAULTS = {
    **dict.fromkeys(("client_01", "client_04", "client_11", "client_16"), _GENEROUS),
    **dict.fromkeys(("supervisor_02", "supervisor_04", "counselor_02", "counselor_08"), _GENEROUS),
    **dict.fromkeys(("client_06", "supervisor_08", "counselor_06"), _Raters(judge_guesses=True)),
    **dict.fromkeys(("client_10", "counselor_04"), _Raters(clinician_noise=0.8)),
    "supervisor_07": _Raters(never_applies=True),
}


def _themes() -> list[str]:
    """One for each client, going round those of the built-in cards."""
    themes = sorted({card.theme for card in load_cards("standard", "en")})
    return [themes[number % len(themes)] for number in range(_CLIENTS)]


def _score(dimension: Dimension, share: float) -> str:
    if _FAULTS.get(dimension.id, _Raters()).never_applies:
        return "N/A"
    return str(round(dimension.low + min(max(share, 0), 1) * (dimension.high - dimension.low)))


def _scores(chance: random.Random, dimension: Dimension, quality: float) -> tuple[str, list[str]]:
    """The judge's score, and each clinician's."""
    raters = _FAULTS.get(dimension.id, _Raters())
    # What the judge overrates starts lower, or the top of the scale would hide its bias.
    truth = quality - raters.judge_bias / 2 + chance.gauss(0, 0.15)
    seen = chance.gauss(0.7, 0.2) if raters.judge_guesses else truth + raters.judge_bias + chance.gauss(0, 0.08)
    by_clinicians = [_score(dimension, truth + chance.gauss(0, raters.clinician_noise)) for _name in CLINICIANS]
    return _score(dimension, seen), by_clinicians


def rating_rows() -> Iterator[list[str]]:
    chance = random.Random(_SEED)
    dimensions = load_rubric(ARENA_RUBRIC).dimensions
    client_effects = [_THEME_EFFECTS.get(theme, 0) + chance.gauss(0, 0.11) for theme in _themes()]
    for run, run_mean in _RUN_MEANS.items():
        rated = chance.sample(range(_CLIENTS), _RATED)
        for number, effect in enumerate(client_effects):
            quality = run_mean + effect + chance.gauss(0, 0.07)
            for dimension in dimensions:
                by_judge, by_clinicians = _scores(chance, dimension, quality)
                cell = [f"{run}/{number}", f"simulated client {number}", dimension.id]
                yield [*cell, JUDGE, "judge", by_judge, _LABEL]
                if number in rated:
                    for name, score in zip(CLINICIANS, by_clinicians, strict=True):
                        yield [*cell, name, "human", score, ""]


def write_ratings(folder: Path) -> Path:
    """The same table every time."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["session", "subject", "dimension", "rater", "kind", "score", "reason"])
    writer.writerows(rating_rows())
    path = folder / "simulated-ratings.csv"
    write_text(path, text.getvalue())
    return path


def add_simulated_runs(study: Study) -> None:
    with TemporaryDirectory() as folder:
        import_ratings(study, write_ratings(Path(folder)), RatingOptions())
    originals, rewrites = (lookup.sessions_of(study, [run]) for run in (_BASELINE, _REWRITE))
    for original, rewrite, theme in zip(originals, rewrites, _themes(), strict=True):
        card = Card(id=original.bare_name, text="", subject=original.subject, theme=theme)
        for session in (original, rewrite):
            sessions.set_card(study, session, card)
            sessions.set_confidential(study, session, False)
        sessions.set_source(study, rewrite, original)
    settings = RunSettings(mode=Mode.REWRITE, feedback_run=_BASELINE, feedback=FeedbackBasis.JUDGE, judge=JUDGE)
    runs.set_settings(study, lookup.find_run(study, _REWRITE), settings)
    about.set_fact(study, SIMULATED_RUNS, f"{_BASELINE} {_REWRITE}")
