"""agreement and alt-test."""

from dataclasses import replace
from pathlib import Path

import click

from psiarena.calibration.raters.agreement import Reference
from psiarena.cli.analysis.options import condition_option, selection_options
from psiarena.cli.shared.options import Number, json_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.language import _
from psiarena.records import Condition
from psiarena.store.study import open_snapshot
from psiarena.workflows.analysis import agreement_wording, code_wording
from psiarena.workflows.analysis.agreement import RESAMPLES, AgreementResult, Grouping, measure_agreement, measure_by
from psiarena.workflows.analysis.agreement_json import agreement_document, alt_test_document
from psiarena.workflows.analysis.alt_test import run_alt_test
from psiarena.workflows.analysis.code_agreement import CodeAgreement
from psiarena.workflows.analysis.history import store_result
from psiarena.workflows.analysis.remarks import selection_heading
from psiarena.workflows.analysis.score_table import Selection


def _print_result(result: AgreementResult, *, detail: bool) -> None:
    if misses := code_wording.miss_lines(result):
        say(*misses, "")
    say(selection_heading(result.selection, result.table))
    tables = [
        code_wording.flags_table(result),
        agreement_wording.agreement_table(result),
        agreement_wording.codes_table(result),
        code_wording.choices_table(result),
    ]
    for place, table in enumerate(table for table in tables if table.rows):
        if place:
            say("")
        print_table(*table)
    if detail:
        for item in result.all_rated:
            say("", agreement_wording.detail_heading(item), agreement_wording.verdict_explanation(result, item))
            print_table(*agreement_wording.detail_table(item, result.clinician_names))
            if isinstance(item, CodeAgreement) and item.figures.judge_human.n:
                say("")
                print_table(*code_wording.confusion_table(item))
    elif lines := agreement_wording.verdict_lines(result):
        say("", *lines, "")
    say(*agreement_wording.agreement_notes(result))
    for reason, dimensions in agreement_wording.cautions(result).items():
        say(f"{reason} ({dimensions})")


@click.command()
@condition_option(help="Assisted ratings were made with the judge in view, which inflates agreement.  [default: blind]")
@click.option(
    "--reference",
    type=click.Choice(["each", "median"]),
    default="each",
    show_default=True,
    help="Pair the judge with each clinician, or with their median.",
)
@click.option(
    "--resamples", type=click.IntRange(0, 100_000), default=RESAMPLES, show_default=True, help="Bootstrap resamples."
)
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, help="The bootstrap's seed.")
@click.option("--by", type=click.Choice(["run", "language", "round"]), help="Also give the figures for each.")
@click.option("--detail", is_flag=True, help="Every statistic, pair of clinicians and clinician's severity.")
@json_option
@study_option
@selection_options
def agreement(
    selection: Selection,
    condition: Condition,
    reference: Reference,
    resamples: int,
    seed: int,
    by: Grouping | None,
    detail: bool,
    as_json: bool,
    study_path: Path,
) -> None:
    """Show, for each dimension, how well the judge agrees with clinicians, beside how well they agree."""
    selection = replace(selection, condition=condition)
    with open_snapshot(study_path) as study:
        result = measure_agreement(study, selection, reference=reference, resamples=resamples, seed=seed)
        parts = measure_by(study, result, by) if by else {}
        for measured in (result, *parts.values()):
            store_result(study, measured, warn)
    if as_json:
        print_json(agreement_document(result, by, parts))
        return
    _print_result(result, detail=detail)
    for name, part in parts.items():
        say("", f"{by}: {name}")
        _print_result(part, detail=detail)
    if result.table.clinicians:
        suggest("psiarena report --output report.html")
    else:
        suggest(_("collect blind ratings with psiarena sample, or see assisted ones with --condition assisted"))


@click.command("alt-test")
@click.option(
    "--epsilon",
    type=Number(0, 1, max_open=True),
    default=0.2,
    show_default=True,
    help="The judge's allowance for being cheaper: 0.2 against experts, 0.15 skilled raters, 0.1 a crowd.",
)
@click.option("--pool", is_flag=True, help="Test all dimensions' items together.")
@json_option
@study_option
@selection_options
def alt_test(selection: Selection, epsilon: float, pool: bool, as_json: bool, study_path: Path) -> None:
    """Run the alternative annotator test: does the judge match the clinicians as well as one of them does?"""
    with open_snapshot(study_path) as study:
        result = run_alt_test(study, selection, epsilon=epsilon, pool=pool)
    if as_json:
        print_json(alt_test_document(result))
        return
    worded = agreement_wording.alt_test_table(result)
    print_table(*worded.table)
    say(*worded.notes)
    suggest("psiarena report --output report.html")
