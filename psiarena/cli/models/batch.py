"""batch export and batch import."""

from pathlib import Path

import click

from psiarena import config
from psiarena.cli.models.running import end_option, start_option
from psiarena.cli.shared import shell
from psiarena.cli.shared.judge_options import judge_choice_options, repeats_option
from psiarena.cli.shared.options import PATH, confirm_overwrite, force_option, json_option, study_option
from psiarena.cli.shared.output import print_json, say, suggest, warn
from psiarena.config import Role
from psiarena.language import _
from psiarena.store.study import open_snapshot
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.jobs.wording import failure_lines
from psiarena.workflows.judging import json_output, wording
from psiarena.workflows.judging.batch_export import MOST_REQUESTS_IN_A_FILE, export_batch, request_files
from psiarena.workflows.judging.batch_import import import_batch
from psiarena.workflows.judging.evaluate import Evaluation, JudgeChoice, configured_judge


@click.group()
def batch() -> None:
    """Judge through batch files, for `vllm run-batch` or the OpenAI Batch API."""


@batch.command()
@click.option("--run", required=True, help="The run to judge.")
@click.option("--output", type=PATH, required=True, help="The folder for requests-001.jsonl and so on.")
@click.option(
    "--max-requests",
    type=click.IntRange(1, MOST_REQUESTS_IN_A_FILE),
    default=MOST_REQUESTS_IN_A_FILE,
    show_default=True,
    help="Requests in one file; fewer spread a run over more machines.",
)
@start_option
@end_option
@repeats_option
@force_option
@json_option
@study_option
@judge_choice_options
def export(
    run: str,
    output: Path,
    max_requests: int,
    start: int,
    end: int | None,
    repeats: int,
    force: bool,
    as_json: bool,
    study_path: Path,
    choice: JudgeChoice,
) -> None:
    """Write the judge calls that are pending. It needs the judge's model, and no key."""
    with open_snapshot(study_path) as study:
        judge = configured_judge(study, choice, config.endpoint(Role.JUDGE, offline=True), run=run)
        if earlier := request_files(output):
            confirm_overwrite(earlier[0], study_path, force)
        plan = Evaluation(run=run, start=start, end=end, repeats=repeats)
        exported = export_batch(study, plan, judge, output, JobOptions(on_warning=warn), max_requests)
    if as_json:
        print_json(json_output.batch_export(exported))
    else:
        say(*wording.batch_export_lines(exported))
    warn(*failure_lines(exported.failures))
    if exported.files:
        suggest(_("run each file, then psiarena batch import RESULTS.jsonl"))
    elif not exported.failures:
        suggest(f"psiarena aggregate --run {shell.quote(run)}")
    if exported.failures:
        raise SystemExit(1)


@batch.command("import")
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option("--skip-unknown", is_flag=True, help="Pass over results for sessions that were erased since the export.")
@json_option
@study_option
def import_(files: tuple[Path, ...], skip_unknown: bool, as_json: bool, study_path: Path) -> None:
    """Store the results in FILES, which may come in any order, in part, or twice."""
    with open_snapshot(study_path) as study:
        imported = import_batch(study, files, skip_unknown=skip_unknown)
    if as_json:
        print_json(json_output.batch_import(imported))
    else:
        say(*wording.batch_import_lines(imported))
    warn(*wording.batch_import_problems(imported))
    if imported.pending:
        suggest(_("import the other files, or run the same batch export again for what is pending"))
    elif imported.runs:
        suggest(f"psiarena aggregate --run {shell.quote(imported.runs[0])}")
    if not imported.succeeded:
        raise SystemExit(1)
