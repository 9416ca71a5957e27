"""calibrate and judges."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from psiarena.calibration.correcting.map_selection import Goal
from psiarena.cli.analysis.options import condition_option, selection_options, selection_options_without_judge
from psiarena.cli.analysis.output import print_figures
from psiarena.cli.shared import shell
from psiarena.cli.shared.options import json_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest
from psiarena.language import _
from psiarena.records import Condition
from psiarena.store.study import Study, open_snapshot
from psiarena.workflows.analysis.score_table import Selection
from psiarena.workflows.correction import calibrate as calibrating
from psiarena.workflows.correction import json_output, wording
from psiarena.workflows.correction.judge_comparison import compare_versions
from psiarena.workflows.correction.repeats import self_agreement
from psiarena.workflows.correction.split import uses_of_test_set
from psiarena.workflows.shared import judge_versions
from psiarena.workflows.shared.wording import version_cautions, versions_table


@click.command()
@click.option(
    "--judge",
    "judge_names",
    metavar="NAME",
    multiple=True,
    help="The judge version. Several make a panel.  [default: the one that scored most]",
)
@selection_options_without_judge
@condition_option()
@click.option(
    "--goal",
    type=click.Choice([goal.value for goal in Goal]),
    default=Goal.AGREEMENT.value,
    help="Keep the clinicians' spread, or get the least error.  [default: agreement]",
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For the folds.  [default: 0]")
@json_option
@study_option
def calibrate(
    judge_names: tuple[str, ...],
    selection: Selection,
    condition: Condition,
    goal: str,
    seed: int,
    as_json: bool,
    study_path: Path,
) -> None:
    """Fit a map from the judge's scores to the clinicians', and store its scores as a new judge version."""
    selection = replace(selection, condition=condition)
    with open_snapshot(study_path) as study:
        result = calibrating.calibrate(study, selection, judges=judge_names, goal=Goal(goal), seed=seed)
    if as_json:
        print_json(json_output.calibration(result))
    else:
        print_figures(wording.calibration_table(result))
        suggest(shell.join(["psiarena", "agreement", "--judge", result.rater]))


def _list_versions(study: Study, as_json: bool) -> None:
    listed = judge_versions.versions(study)
    uses = uses_of_test_set(study)
    if as_json:
        print_json(json_output.versions(listed, uses))
        return
    print_table(*versions_table(listed))
    for version in listed:
        say(*version_cautions(version))
    say(*wording.use_lines(uses))
    suggest(_("name two judges to compare them, or one to see how it agrees with itself"))


def _show_repeats(study: Study, selection: Selection, name: str, as_json: bool) -> None:
    result = self_agreement(study, selection, name)
    if as_json:
        print_json(json_output.self_agreement(result))
        return
    print_figures(wording.self_agreement_table(result))
    suggest("psiarena target --rater NAME")


def _compare(study: Study, selection: Selection, names: Sequence[str], as_json: bool) -> None:
    baseline, *candidates = names
    comparisons = [compare_versions(study, selection, baseline, candidate) for candidate in candidates]
    if as_json:
        print_json(json_output.comparisons(comparisons))
        return
    for comparison in comparisons:
        print_figures(wording.comparison_table(comparison))
    suggest("psiarena agreement --judge NAME")


@click.command()
@click.argument("names", nargs=-1)
@selection_options
@condition_option()
@json_option
@study_option
def judges(names: tuple[str, ...], selection: Selection, condition: Condition, as_json: bool, study_path: Path) -> None:
    """List the judge versions.

    With one of their NAMES, show its agreement with itself over `evaluate --repeats`. With several, compare each
    with the first on the same clinicians' ratings.
    """
    if selection.judge:
        names = (selection.judge, *names)
    selection = replace(selection, condition=condition)
    with open_snapshot(study_path) as study:
        if not names:
            _list_versions(study, as_json)
        elif len(names) == 1:
            _show_repeats(study, selection, names[0], as_json)
        else:
            _compare(study, selection, names, as_json)
