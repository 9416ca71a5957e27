"""The `export` command."""

from pathlib import Path

import click

from psiarena.cli.shared.options import (
    PATH,
    confirm_overwrite,
    force_option,
    judge_option,
    rubric_option,
    runs_option,
    study_option,
)
from psiarena.cli.shared.output import say, warn
from psiarena.store.study import open_snapshot
from psiarena.workflows.exporting import export as exporting
from psiarena.workflows.exporting import wording
from psiarena.workflows.exporting.options import ExportKind, ExportOptions
from psiarena.workflows.shared.blindness import OWNER


@click.command()
@click.argument("what", type=click.Choice([kind.value for kind in ExportKind]))
@click.option("--output", type=PATH, required=True, help="A .csv, .xlsx, .sav or .jsonl file, or a folder.")
@runs_option
@rubric_option
@judge_option
@click.option("--ranked", is_flag=True, help="For pairs: choose by clinicians' blind rankings, not by scores.")
@force_option
@study_option
def export(
    what: str,
    output: Path,
    runs: tuple[str, ...],
    rubric: str | None,
    judge: str | None,
    ranked: bool,
    force: bool,
    study_path: Path,
) -> None:
    """Write ratings or sessions to a file.

    \b
    ratings   the current ratings, a row for each
    wide      the same on one --rubric, a column for each dimension
    history   every rating ever given, with what it replaced
    sessions  transcripts: .jsonl, or a table with a row for each utterance
    folder    one run as Ψ-Arena files, with the --judge's scores as clinicians corrected them
    pairs     rewrites and their originals as preference data, by the same scores
    rankings  the current rankings, a row for each run in each
    """
    options = ExportOptions(kind=ExportKind(what), path=output, runs=runs, rubric=rubric, judge=judge, ranked=ranked)
    exporter = exporting.EXPORTERS[options.kind]
    if (rubric and not exporter.takes_rubric) or (judge and not exporter.takes_judge):
        raise click.UsageError("--rubric is for wide, folder and pairs; --judge is for folder and pairs.")
    if ranked and (options.kind != ExportKind.PAIRS or rubric or judge):
        raise click.UsageError("--ranked is for pairs, in place of --rubric and --judge.")
    with open_snapshot(study_path) as study:
        confirm_overwrite(output, study_path, force)
        summary = exporting.export(study, OWNER, options)
    say(wording.export_line(summary))
    warn(*wording.export_notes(summary))
