"""tune."""

from dataclasses import replace
from pathlib import Path

import click

from psiarena.cli.analysis.output import print_figures
from psiarena.cli.shared import shell
from psiarena.cli.shared.job_options import finish, job_options, watched
from psiarena.cli.shared.judge_options import judge_choice_options
from psiarena.cli.shared.options import (
    PATH,
    confirm_overwrite,
    encoding_option,
    force_option,
    json_option,
    judge_option,
    rubric_option,
    runs_option,
    study_option,
)
from psiarena.cli.shared.output import print_json, say, suggest, warn
from psiarena.config import Role
from psiarena.language import _
from psiarena.rubric import ARENA_RUBRIC
from psiarena.store.study import open_snapshot
from psiarena.workflows.analysis.score_table import Selection
from psiarena.workflows.correction import guidance_draft, json_output, wording
from psiarena.workflows.correction.guidance_text import read_guidance
from psiarena.workflows.correction.tuning import try_guidance
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.jobs.wording import outcome_lines
from psiarena.workflows.judging.evaluate import Evaluation, JudgeChoice, configured_judge, evaluate
from psiarena.workflows.shared.blindness import OWNER


@click.group()
def tune() -> None:
    """Turn clinicians' overrides into guidance for the judge: draft it, edit it, test it, then apply it."""


@tune.command()
@click.option("--output", type=PATH, required=True, help="The text file to write.")
@click.option(
    "--examples",
    type=click.IntRange(0, 5),
    default=guidance_draft.EXAMPLES,
    show_default=True,
    help="At most this many for each dimension.",
)
@judge_option
@rubric_option
@runs_option
@force_option
@study_option
def draft(
    output: Path,
    examples: int,
    judge: str | None,
    rubric: str | None,
    runs: tuple[str, ...],
    force: bool,
    study_path: Path,
) -> None:
    """Write guidance from the overrides on development subjects. The first draft locks the split of subjects."""
    confirm_overwrite(output, study_path, force)
    selection = Selection(viewer=OWNER, judge=judge, rubric=rubric, runs=runs)
    with open_snapshot(study_path) as study:
        drafted = guidance_draft.draft_guidance(study, selection, examples)
        guidance_draft.write_draft(study, drafted, output)
    say(wording.split_line(drafted.split), _("Wrote {path}.", path=output))
    command = ["psiarena", "tune", "test", str(output)]
    if not drafted.rubric.startswith(f"{ARENA_RUBRIC}@"):
        command += ["--rubric", drafted.rubric]
    suggest(_("edit it, then run {command}", command=shell.join(command)))


@tune.command("test")
@click.argument("file", type=PATH)
@encoding_option
@json_option
@study_option
@judge_choice_options
@job_options
def try_out(
    file: Path, encoding: str | None, as_json: bool, study_path: Path, choice: JudgeChoice, job: JobOptions
) -> None:
    """Make a judge version from the guidance in FILE, and compare it with its parent on the test subjects."""
    text = read_guidance(file, encoding)
    with job.open_study(study_path) as study, watched(job, file.name) as options:
        parent = configured_judge(study, choice, job.models.endpoint(Role.JUDGE))
        trial = try_guidance(study, OWNER, parent, text, options)
    warn(*outcome_lines(trial.outcome))
    if as_json:
        print_json(json_output.trial(trial))
    elif trial.comparison:
        print_figures(wording.comparison_table(trial.comparison))
        if trial.comparison.recommended:
            suggest(shell.join(["psiarena", "tune", "apply", trial.rater, "--run", "RUN"]))
        else:
            suggest(_("keep the judge as it is, or have more sessions rated blind before another test"))
    if not trial.outcome.succeeded:
        raise SystemExit(1)


@tune.command()
@click.argument("name")
@click.option("--run", required=True, help="The run to judge.")
@study_option
@judge_choice_options
@job_options
def apply(name: str, run: str, study_path: Path, choice: JudgeChoice, job: JobOptions) -> None:
    """Judge a run with the tuned version NAME, as `evaluate --tuned NAME` does."""
    with job.open_study(study_path) as study, watched(job, run) as options:
        judge = configured_judge(study, replace(choice, tuned=name), job.models.endpoint(Role.JUDGE))
        outcome = evaluate(study, Evaluation(run), judge, options)
    finish(outcome, shell.join(["psiarena", "aggregate", "--run", run, "--judge", name]))


@tune.command()
@click.argument("name")
@study_option
def show(name: str, study_path: Path) -> None:
    """Print the guidance of the tuned version NAME, in the form that `tune test` reads."""
    with open_snapshot(study_path) as study:
        say(guidance_draft.stored_draft(study, name).text)
