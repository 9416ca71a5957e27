"""exam: models and trainees, before and after training."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from psiarena.cli.rating.rounds import raters_option
from psiarena.cli.shared import shell
from psiarena.cli.shared.job_options import finish, job_options, watched
from psiarena.cli.shared.judge_options import prompts_option
from psiarena.cli.shared.options import PATH, OneValue, confirm_overwrite, force_option, json_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.config import Role
from psiarena.language import LANGUAGES, _
from psiarena.protocols.exam import answer_sheet, comparison, json_output, model_sitting, record, wording
from psiarena.protocols.exam.exam_file import copy_built_in_exam
from psiarena.protocols.exam.importing import import_answers
from psiarena.protocols.exam.knowledge import knowledge_scores
from psiarena.protocols.exam.plot import write_plot
from psiarena.protocols.exam.record import DEFAULT_RUN, POST, PRE, ExamChoice
from psiarena.protocols.exam.results import Comparison, Family
from psiarena.protocols.exam.study_values import study_values
from psiarena.protocols.exam.table_values import example_values, table_values
from psiarena.store.study import open_snapshot
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.shared.blindness import OWNER

run_option = click.option(
    "--run", default=DEFAULT_RUN, show_default=True, help="The run that holds everyone's answers."
)
file_option = click.option(
    "--exam", "file", type=PATH, help="An exam's file.  [default: the run's, else ours on depression]"
)
language_option = click.option(
    "--language", type=click.Choice(LANGUAGES), help="Where the exam has two.  [default: the run's, else en]"
)
output_option = click.option("--output", type=PATH, required=True, help="The file to write.")


def choice_options(command: Callable[..., None]) -> Callable[..., None]:
    @run_option
    @file_option
    @language_option
    @functools.wraps(command)
    def with_options(run: str, file: Path | None, language: str | None, **others: Any) -> None:
        command(choice=ExamChoice(run, file, language), **others)

    return with_options


@click.group()
def exam() -> None:
    """Examine models and trainees before and after training, with open answers rated blind."""


@exam.command()
@click.option("--name", help="The participant's name.  [default: the model's]")
@click.option("--group", default=model_sitting.DEFAULT_GROUP, show_default=True, help="The participant's group.")
@click.option("--phase", type=click.Choice([PRE, POST]), help="Without the material, or with it.  [default: both]")
@prompts_option
@study_option
@choice_options
@job_options
def sit(
    choice: ExamChoice,
    name: str | None,
    group: str,
    phase: str | None,
    prompts: Path | None,
    study_path: Path,
    job: JobOptions,
) -> None:
    """Have the counselor model sit the exam, at temperature 0."""
    job.models.endpoint(Role.COUNSELOR)  # so that missing settings are reported before a study is created
    phases = (phase,) if phase else (PRE, POST)
    candidate = model_sitting.Candidate(name=name, group=group, phases=phases, prompts=prompts)
    with job.open_study(study_path, create=True) as study, watched(job, choice.run) as options:
        outcome = model_sitting.sit(study, choice, candidate, options)
    finish(outcome, f"psiarena exam scores --run {shell.quote(choice.run)}")


@exam.command()
@output_option
@force_option
@study_option
@choice_options
def template(choice: ExamChoice, output: Path, force: bool, study_path: Path) -> None:
    """Write the spreadsheet that a person fills in, once for each phase."""
    confirm_overwrite(output, study_path, force)
    chosen = record.chosen_exam(study_path, choice)
    answer_sheet.write_template(chosen, output)
    say(_("Wrote {path}.", path=output), _("Fill in participant, group and phase (pre or post) in the first row."))
    next_step = ["psiarena", "exam", "import", str(output), "--run", choice.run, "--language", chosen.language]
    if choice.file:
        next_step += ["--exam", str(choice.file)]
    suggest(shell.join(next_step))


@exam.command()
@study_option
@choice_options
def material(choice: ExamChoice, study_path: Path) -> None:
    """Print the training material, for people to read between the phases."""
    chosen = record.chosen_exam(study_path, choice)
    say(chosen.material)
    warn(chosen.about)
    suggest("psiarena exam template --output answers.xlsx")


@exam.command()
@output_option
@force_option
@study_option
def copy(output: Path, force: bool, study_path: Path) -> None:
    """Write our exam's file, with its key, to check it or to make your own from it."""
    confirm_overwrite(output, study_path, force)
    copy_built_in_exam(output)
    say(_("Wrote {path}.", path=output))
    suggest(shell.join(["psiarena", "exam", "sit", "--exam", str(output)]))


@exam.command("import")
@click.argument("files", type=PATH, nargs=-1, required=True)
@click.option("--public", is_flag=True, help="The answers may go to any model.")
@study_option
@choice_options
def import_(choice: ExamChoice, files: tuple[Path, ...], public: bool, study_path: Path) -> None:
    """Load people's answers from filled-in templates, or from folders of them."""
    with open_snapshot(study_path, create=True) as study:
        imported = import_answers(study, choice, files, public=public)
    first, *others = wording.import_lines(imported)
    say(first)
    warn(*others)
    suggest(f"psiarena exam round --run {shell.quote(choice.run)} --raters A,B")
    if imported.unreadable:
        raise SystemExit(1)


@exam.command()
@run_option
@json_option
@study_option
def scores(run: str, as_json: bool, study_path: Path) -> None:
    """Show the knowledge scores by topic, and the answers that could not be read."""
    with open_snapshot(study_path) as study:
        knowledge = knowledge_scores(record.open_exam(study, run))
    if as_json:
        print_json(json_output.scores(knowledge))
    else:
        print_table(*wording.knowledge_table(knowledge))
    warn(*wording.knowledge_notes(knowledge))
    suggest(f"psiarena exam round --run {shell.quote(run)} --raters A,B")


@exam.command("round")
@run_option
@raters_option
@click.option(
    "--seed", type=click.IntRange(0, 2**62), help="Makes the order repeatable.  [default: random, and recorded]"
)
@study_option
def round_(run: str, raters: tuple[str, ...], seed: int | None, study_path: Path) -> None:
    """Give each expert every open answer, shuffled, to rate blind."""
    with open_snapshot(study_path) as study:
        drawn = record.draw_round(study, run, raters, seed)
        warn(*wording.revealing_answer_notes(record.open_exam(study, run).revealing_sessions()))
    say(_("Drew round {name}, with seed {seed}.", name=drawn.name, seed=drawn.seed))
    suggest("; ".join(shell.join(["psiarena", "pack", "--rater", name, "--output", f"{name}.html"]) for name in raters))


def _print_comparison(compared: Comparison) -> None:
    for title, table in wording.comparison_tables(compared).items():
        say(title)
        print_table(*table)
        say("")
    say(*wording.comparison_notes(compared))


@exam.command()
@run_option
@click.option("--table", type=PATH, help="Values from a file with participant, group, phase, measure and value.")
@click.option("--example", is_flag=True, help="Invented values for 8 trainees and 6 models.")
@click.option(
    "--judge", cls=OneValue, metavar="NAME", help="This judge's ratings of the open answers.  [default: the experts']"
)
@click.option("--exact", is_flag=True, help="Exact p.  [default: the normal approximation, as published]")
@click.option(
    "--family",
    type=click.Choice([family.value for family in Family]),
    default="table",
    show_default=True,
    help="Correct for all tests in a table, or for the measures of one contrast.",
)
@click.option("--plot", type=PATH, help="Write the before-and-after plot to this .svg file.")
@force_option
@json_option
@study_option
def compare(
    run: str,
    table: Path | None,
    example: bool,
    judge: str | None,
    exact: bool,
    family: str,
    plot: Path | None,
    force: bool,
    as_json: bool,
    study_path: Path,
) -> None:
    """Test the differences between groups, and each group's change."""
    if len([source for source in (table, example, judge) if source]) > 1:
        raise click.UsageError("Give at most one of --table, --example and --judge.")
    if table:
        measurements = table_values(table)
    elif example:
        measurements = example_values()
    else:
        with open_snapshot(study_path) as study:
            measurements = study_values(study, OWNER, run, judge)
    compared = comparison.compare(measurements, exact=exact, family=Family(family))
    if plot:
        confirm_overwrite(plot, study_path, force)
        write_plot(compared, plot)
        warn(_("Wrote {path}.", path=plot))
    if as_json:
        print_json(json_output.comparison(compared))
    else:
        _print_comparison(compared)
    warn(*wording.comparison_warnings(compared))
    if not plot:
        suggest(_("add --plot FILE.svg for the before-and-after plot"))
