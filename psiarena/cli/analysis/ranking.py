"""ranking."""

from dataclasses import replace
from pathlib import Path

import click

from psiarena.cli.analysis.options import condition_option, selection_options
from psiarena.cli.shared.options import json_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest
from psiarena.records import Condition
from psiarena.store.study import open_snapshot
from psiarena.workflows.analysis.ranking import wording
from psiarena.workflows.analysis.ranking.json_output import ranking_document
from psiarena.workflows.analysis.ranking.results import RESAMPLES, measure_rankings
from psiarena.workflows.analysis.remarks import Footnotes
from psiarena.workflows.analysis.score_table import Selection


@click.command()
@condition_option(help="Which of the clinicians' rankings. Assisted ones lean toward the judge.  [default: blind]")
@click.option(
    "--resamples", type=click.IntRange(0, 20_000), default=RESAMPLES, show_default=True, help="For the intervals."
)
@click.option("--seed", type=click.IntRange(0, 2**62), default=0, show_default=True, help="For the resamples.")
@json_option
@study_option
@selection_options
def ranking(
    selection: Selection, condition: Condition, resamples: int, seed: int, as_json: bool, study_path: Path
) -> None:
    """Show how clinicians ranked the runs, and how well the judge's order agrees with theirs."""
    with open_snapshot(study_path) as study:
        result = measure_rankings(study, replace(selection, condition=condition), resamples=resamples, seed=seed)
    if as_json:
        print_json(ranking_document(result))
        return
    footnotes = Footnotes()
    say(wording.heading(result), "")
    for perspective in result.perspectives:
        for table in (wording.runs_table(perspective, footnotes), wording.kappa_table(perspective, footnotes)):
            print_table(*table)
            say("")
    say(wording.legend(), *wording.notes(result), *footnotes.lines())
    suggest("psiarena report --output report.html")
