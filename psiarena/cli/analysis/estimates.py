"""estimate and compare."""

from dataclasses import replace
from pathlib import Path

import click

from psiarena.cli.analysis.options import condition_option, selection_options
from psiarena.cli.analysis.output import print_estimates, print_leaderboard
from psiarena.cli.shared.options import json_option, study_option
from psiarena.cli.shared.output import print_json, suggest
from psiarena.records import Condition
from psiarena.store.study import open_snapshot
from psiarena.workflows.analysis.score_table import Selection
from psiarena.workflows.means import estimates
from psiarena.workflows.means.estimates_json import estimates_document, leaderboard_document
from psiarena.workflows.means.leaderboard import leaderboard

_DRAW_A_ROUND = "psiarena sample --size 50 --raters A,B"


@click.command()
@selection_options
@condition_option()
@json_option
@study_option
def estimate(selection: Selection, condition: Condition, as_json: bool, study_path: Path) -> None:
    """Estimate the means that clinicians would give each run, from the judge's scores and a sample that they rated."""
    with open_snapshot(study_path) as study:
        result = estimates.estimate(study, replace(selection, condition=condition))
    if as_json:
        print_json(estimates_document(result))
    else:
        print_estimates(result)
        suggest("psiarena compare" if result.samples.table.clinicians else _DRAW_A_ROUND)


@click.command()
@click.argument("names", metavar="[RUN]...", nargs=-1)
@selection_options
@condition_option()
@json_option
@study_option
def compare(
    names: tuple[str, ...], selection: Selection, condition: Condition, as_json: bool, study_path: Path
) -> None:
    """Rank the RUNs, or all, by means and pass rates, with each run's difference from those named before it."""
    with open_snapshot(study_path) as study:
        board = leaderboard(study, replace(selection, condition=condition, runs=(*names, *selection.runs)))
    if as_json:
        print_json(leaderboard_document(board))
    else:
        print_leaderboard(board)
        suggest("psiarena estimate" if board.source == estimates.Source.CORRECTED else _DRAW_A_ROUND)
