"""The demo study, built from the same files and importers that users have."""

import tomllib
from pathlib import Path

from psiarena import config
from psiarena.data import DATA
from psiarena.formats.files.output import replacing
from psiarena.records import Rater
from psiarena.round_records import Purpose
from psiarena.run_settings import FeedbackBasis, Mode, RunSettings
from psiarena.store import about, runs, sessions
from psiarena.store.jobs import feedback
from psiarena.store.study import Study, open_study
from psiarena.workflows.demo import rankings, simulated
from psiarena.workflows.generation.notes import gather_notes
from psiarena.workflows.importing.ratings.options import RatingOptions
from psiarena.workflows.importing.ratings.table import import_ratings
from psiarena.workflows.importing.sources import ImportOptions, read_sources
from psiarena.workflows.importing.transcripts import import_transcripts
from psiarena.workflows.rating.rounds import queue
from psiarena.workflows.rating.sampling import Design, draw
from psiarena.workflows.shared import lookup

_DEMO = DATA / "demo"
_JUDGE = simulated.JUDGE
_ENGLISH = "demo-en"
_ORIGINAL = "demo-zh"
_REWRITE = "demo-zh-rewrite"
# Each run, with the folder that holds its role cards.
_CARD_FOLDERS = {_ENGLISH: _ENGLISH, _ORIGINAL: _ORIGINAL, _REWRITE: _ORIGINAL}


def _link_rewrite(study: Study) -> None:
    """Records the shipped rewrite as the loop would have: with its original, and the feedback that it read."""
    original = lookup.find_session(study, f"{_ORIGINAL}/0")
    rewrite = lookup.find_session(study, f"{_REWRITE}/0")
    sessions.set_source(study, rewrite, original)
    runs.set_settings(
        study,
        lookup.find_run(study, _REWRITE),
        RunSettings(mode=Mode.REWRITE, feedback_run=_ORIGINAL, feedback=FeedbackBasis.CORRECTED, judge=_JUDGE),
    )
    advice = tomllib.loads((_DEMO / _REWRITE / "feedback.toml").read_text("utf-8"))
    summaries = []
    for perspective in gather_notes(study, original, lookup.scoring_of(study, _ORIGINAL), FeedbackBasis.CORRECTED):
        text = advice[perspective.group.id].strip()
        summaries.append(feedback.add(study, perspective.as_feedback(text)))
    feedback.record_use(study, rewrite.id, summaries)


def build_demo(path: Path, *, with_simulated_runs: bool = True) -> None:
    with replacing(path) as temporary, open_study(temporary, create=True) as study, study.transaction():
        for run, card_folder in _CARD_FOLDERS.items():
            options = ImportOptions(cards=str(_DEMO / card_folder / "cards.json"), judge=_JUDGE)
            import_transcripts(study, read_sources([_DEMO / run], options), options)
            # The folder belongs to the installed package, so no erasure may change it or tell anyone to delete it.
            runs.unlink_folders(study, lookup.find_run(study, run))
        import_ratings(study, _DEMO / "ratings.csv", RatingOptions())
        import_ratings(study, _DEMO / "codes.csv", RatingOptions(rubric="mi"))
        _link_rewrite(study)
        if with_simulated_runs:
            simulated.add_simulated_runs(study)
            rankings.add_simulated_rankings(study)
        about.set_fact(study, "demo", "1")


def give_demo_queue(study: Study, rater: Rater, language: str) -> None:
    """Sessions to rate blind and to review, for a visitor to the demo who has none. Other studies are left alone."""
    if not about.fact(study, "demo") or queue(study, rater, Purpose.BLIND, Purpose.REVIEW):
        return
    run = _ORIGINAL if language == "zh" else _ENGLISH
    draw(study, Design(runs=(run,), size=3, raters=(rater.name,), seed=1, assisted_share=1 / 3))


def demo_path() -> Path:
    """The user's own copy, apart from any study of theirs. It keeps what they did in it; deleting it resets it."""
    path = config.home() / "demo.db"
    if not path.exists():
        build_demo(path)
    return path
