"""scale measures, scale select and scale fit."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import click

from psiarena.calibration.scales.item_selection import Filters, Procedure
from psiarena.cli.shared import shell
from psiarena.cli.shared.options import (
    PATH,
    Number,
    OneValue,
    confirm_overwrite,
    encoding_option,
    force_option,
    json_option,
    runs_option,
    study_option,
)
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.cli.shared.progress import progress_bar
from psiarena.language import LANGUAGES, _
from psiarena.protocols.scale import outside_measures, wording
from psiarena.protocols.scale.item_scores import Analysis, ScaleChoice
from psiarena.protocols.scale.json_output import analysis_document
from psiarena.protocols.scale.psychometrics import fit_scale
from psiarena.protocols.scale.report import check_page_path, write_scale_page
from psiarena.protocols.scale.results import Figures
from psiarena.protocols.scale.selection import select_scale
from psiarena.protocols.scale.short_rubric import check_rubric_path, save_rubric
from psiarena.protocols.scale.stored import store_analysis
from psiarena.records import Condition
from psiarena.store.study import open_snapshot
from psiarena.text import split_names
from psiarena.workflows.shared.blindness import OWNER
from psiarena.workflows.shared.lookup import peek_rubric

Command = Callable[..., None]
# By field of `Filters`: its least value, its greatest, and its help.
_FILTERS = {
    "max_missing": (0, 1, "Drop an item that lacks more than this share of its scores."),
    "min_sd": (0, 1, "Drop an item whose SD is under this share of its range."),
    "max_skew": (0, 1000, "Drop an item that is more skewed, either way."),
    "max_at_end": (0, 1, "Drop an item with more than this share at its floor or ceiling."),
    "min_inter_item": (-1, 1, "A reliable item correlates this much with some other item."),
    "min_item_rest": (-1, 1, "A reliable item also correlates this much with the rest of the pool."),
    "min_validity": (-1, 1, "Drop an item that correlates less with the criterion."),
}


@click.group()
def scale() -> None:
    """Build a short rating scale from an item pool, and check any rubric's psychometrics.

    \b
    psiarena evaluate --run RUN --rubric engagement --segments 2000tokens
    psiarena scale select --rater JUDGE --keep 8 --criterion alliance.csv
    psiarena scale fit --rater JUDGE
    """


def _filter_options(command: Command) -> Command:
    for field in reversed(fields(Filters)):
        least, most, about = _FILTERS[field.name]
        command = click.option(
            f"--{field.name.replace('_', '-')}",
            type=Number(least, most),
            default=field.default,
            show_default=True,
            help=about,
        )(command)
    return command


@dataclass(frozen=True)
class _Display:
    """How a fit or a selection is shown, and whether its files may overwrite others."""

    as_json: bool
    report: Path | None
    language: str
    force: bool


def _analysis_options(command: Command) -> Command:
    """The options that fit and select share, which reach them as `choice`, `display` and `study_path`."""

    @click.option("--rater", required=True, metavar="NAME", help="The judge version or clinician whose scores to use.")
    @click.option(
        "--rubric", cls=OneValue, metavar="NAME|FILE", help="The rubric.  [default: the one that the rater used most]"
    )
    @click.option("--group", help="Only this group of the rubric.  [default: every dimension]")
    @click.option("--items", metavar="A,B,C", default="", help="Only these dimensions.")
    @runs_option
    @click.option(
        "--condition",
        type=click.Choice(["blind", "assisted"]),
        default="blind",
        show_default=True,
        help="Which of a clinician's ratings to use.",
    )
    @click.option("--report", type=PATH, metavar="FILE.html", help="Also write the result as a page, with plots.")
    @click.option("--language", type=click.Choice(LANGUAGES), default="en", show_default=True, help="Of that page.")
    @force_option
    @json_option
    @study_option
    @functools.wraps(command)
    def with_options(
        rater: str,
        rubric: str | None,
        group: str | None,
        items: str,
        runs: tuple[str, ...],
        condition: str,
        report: Path | None,
        language: str,
        force: bool,
        as_json: bool,
        study_path: Path,
        **others: Any,
    ) -> None:
        choice = ScaleChoice(
            rater=rater,
            rubric=rubric,
            group=group,
            items=tuple(split_names(items)),
            runs=runs,
            condition=Condition(condition),
            viewer=OWNER,
        )
        if report:
            check_page_path(report)
            confirm_overwrite(report, study_path, force)
        display = _Display(as_json=as_json, report=report, language=language, force=force)
        command(choice=choice, display=display, study_path=study_path, **others)

    return with_options


def _show(analysis: Analysis[Figures], display: _Display) -> None:
    summary = wording.summarize(analysis.figures, analysis.scores.rater.name)
    if display.as_json:
        print_json(analysis_document(analysis))
        warn(*summary.notes)
    else:
        say(summary.title, summary.basis)
        for table in summary.tables:
            say("", table.caption)
            print_table(table.header, table.rows)
        say("", *summary.notes)
    if display.report:
        write_scale_page(display.report, analysis.figures, analysis.scores.rater.name, display.language)
        warn(_("Wrote {path}.", path=display.report))


@scale.command()
@click.argument("file", type=PATH, required=False)
@click.option("--remove", metavar="NAME", help="Take this measure out of the study.")
@runs_option
@encoding_option
@study_option
def measures(
    file: Path | None, remove: str | None, runs: tuple[str, ...], encoding: str | None, study_path: Path
) -> None:
    """Load outside measures from FILE, or list those in the study.

    FILE has a `session` or `subject` column, a column for each measure, and optionally `therapist`.
    """
    if file and remove:
        raise click.UsageError("Give a FILE or --remove, not both.")
    with open_snapshot(study_path) as study:
        if remove:
            outside_measures.remove_measure(study, remove)
        if file:
            say(*wording.import_lines(outside_measures.import_measures(study, file, runs, encoding)))
        else:
            say(*wording.measure_lines(outside_measures.measure_ranges(study)))
    suggest("psiarena scale fit --rater NAME")


@scale.command()
@_analysis_options
def fit(choice: ScaleChoice, display: _Display, study_path: Path) -> None:
    """Show a scale's distributions, alpha, omega, one-factor fit, outside correlations and multilevel model."""
    with open_snapshot(study_path) as study, progress_bar(_("Fitting")) as on_progress:
        analysis = fit_scale(study, choice, on_progress)
        store_analysis(study, analysis)
    _show(analysis, display)
    suggest(_("add --report FILE.html for plots and a methods text"))


@scale.command()
@_analysis_options
@click.option("--keep", type=click.IntRange(1), required=True, help="How many items the short scale has.")
@click.option("--criterion", type=PATH, help="A table of session,value or subject,value.")
@click.option(
    "--measure", cls=OneValue, metavar="NAME", help="The criterion's column, or a measure stored in the study."
)
@encoding_option
@click.option(
    "--direction",
    type=click.Choice(["positive", "negative"]),
    default="positive",
    show_default=True,
    help="How the scale should correlate with the criterion: negative for symptoms, say.",
)
@click.option("--name", help="The new rubric's name.  [default: POOL-N]")
@click.option("--output", type=PATH, metavar="FILE.toml", help="Also write the new rubric to a file.")
@click.option("--folds", type=click.IntRange(2, 20), default=Procedure.folds, show_default=True, help="Of subjects.")
@click.option(
    "--repeats", type=click.IntRange(1, 1000), default=Procedure.repeats, show_default=True, help="Of the folds."
)
@click.option(
    "--bootstraps",
    type=click.IntRange(1, 10_000),
    default=Procedure.bootstraps,
    show_default=True,
    help="Resamples for the optimism correction.",
)
@click.option("--seed", type=click.IntRange(0), default=Procedure.seed, show_default=True, help="For both.")
@_filter_options
def select(
    choice: ScaleChoice,
    display: _Display,
    study_path: Path,
    criterion: Path | None,
    measure: str | None,
    encoding: str | None,
    direction: str,
    name: str | None,
    output: Path | None,
    keep: int,
    folds: int,
    repeats: int,
    bootstraps: int,
    seed: int,
    **filters: Any,
) -> None:
    """Keep the best items of a rated pool as a new rubric, and show how much the choosing flatters it."""
    procedure = Procedure(
        keep=keep,
        filters=Filters(**filters),
        negative=direction == "negative",
        folds=folds,
        repeats=repeats,
        bootstraps=bootstraps,
        seed=seed,
    )
    if output:
        confirm_overwrite(output, study_path, display.force)
    with open_snapshot(study_path) as study:
        if output:
            check_rubric_path(output)
        if criterion:
            against = outside_measures.criterion_from_file(study, criterion, measure, choice.runs, encoding)
        else:
            against = outside_measures.stored_criterion(study, measure)
        warn(*wording.unused_notes(against.unused))
        with progress_bar(_("Selecting")) as on_progress:
            analysis = select_scale(study, choice, against, procedure, name, on_progress)
        new_rubric = analysis.figures.new_rubric
        if output:
            save_rubric(peek_rubric(study, new_rubric), output)
            warn(_("Wrote {path}.", path=output))
        store_analysis(study, analysis)
    _show(analysis, display)
    run = analysis.scores.sessions[0].run_name
    suggest(f"psiarena evaluate --run {shell.quote(run)} --rubric {shell.quote(new_rubric)}")
