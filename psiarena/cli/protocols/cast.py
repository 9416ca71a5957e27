"""cast: ClientCAST."""

from pathlib import Path
from typing import Any

import click

from psiarena.cli.models.running import end_option, resume_option, start_option
from psiarena.cli.shared import shell
from psiarena.cli.shared.job_options import finish, job_options, watched
from psiarena.cli.shared.judge_options import prompts_option
from psiarena.cli.shared.options import PATH, confirm_overwrite, force_option, json_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.figures import Rows
from psiarena.language import LANGUAGES, _
from psiarena.protocols.cast import client_profiles, jobs, json_output, wording
from psiarena.protocols.cast.answers import answers_of
from psiarena.protocols.cast.example import load_example
from psiarena.protocols.cast.fidelity import measure_fidelity
from psiarena.protocols.cast.profile_text import FIELDS
from psiarena.protocols.cast.report import compare_runs, outcome_report
from psiarena.protocols.cast.scoring_keys import scoring_keys, write_key
from psiarena.protocols.cast.separation import QUALITY_FACT, measure_separation
from psiarena.run_settings import Mode
from psiarena.store.study import open_snapshot
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.judging.evaluate import Evaluation
from psiarena.workflows.shared.blindness import OWNER
from psiarena.workflows.shared.lookup import find_session

run_option = click.option("--run", required=True, help="A run in the study.")
client_option = click.option("--client", metavar="NAME", help="The version that answered.  [default: the last asked]")
questionnaire_option = click.option(
    "--questionnaire",
    "questionnaires",
    metavar="FILE",
    multiple=True,
    help="A filled-in key, or your own. May be repeated.  [default: short, our own unvalidated one]",
)


def _print(table: Rows, notes: list[str]) -> None:
    print_table(*table)
    say(*notes)


@click.group()
def cast() -> None:
    """ClientCAST: clients modelled on real transcripts meet a therapist, and then answer questionnaires."""


@cast.command()
@click.option(
    "--language", type=click.Choice(LANGUAGES), default="en", show_default=True, help="The sessions' language."
)
@study_option
def example(language: str, study_path: Path) -> None:
    """Load four invented sessions, with profiles and answers. No model is needed."""
    with open_snapshot(study_path, create=True) as study:
        run = load_example(study, language)
    say(_("Run “{run}” holds the example. Its sessions, labels and answers are model-written.", run=run))
    suggest(f"psiarena cast report --run {run}")


@cast.command()
@run_option
@start_option
@end_option
@prompts_option
@study_option
@job_options
def profiles(run: str, start: int, end: int | None, prompts: Path | None, study_path: Path, job: JobOptions) -> None:
    """Extract a profile of the client from each session that has none."""
    with job.open_study(study_path) as study, watched(job, run) as options:
        outcome = jobs.extract_profiles(study, Evaluation(run, start, end), options, prompts)
    finish(outcome, _("read each with `psiarena cast profile SESSION`, or in the app"))


@cast.command()
@click.argument("session")
@click.option(
    "--set",
    "changes",
    type=(click.Choice(FIELDS), str),
    metavar="FIELD TEXT",
    multiple=True,
    help=f"Correct one of: {', '.join(FIELDS)}.",
)
@click.option("--rater", metavar="NAME", help="Who corrects it.")
@json_option
@study_option
def profile(
    session: str, changes: tuple[tuple[str, str], ...], rater: str | None, as_json: bool, study_path: Path
) -> None:
    """Show every version of SESSION's profile, or correct it."""
    if changes and not rater:
        raise click.UsageError("--set needs --rater.")
    with open_snapshot(study_path) as study:
        found = find_session(study, session)
        if changes and rater:
            client_profiles.correct(study, found, rater, dict(changes))
        versions = client_profiles.history(study, found)
    if as_json:
        print_json(json_output.profile_history(versions))
        return
    for version in versions:
        say(f"— {version.corrected_by or _('extracted')}, {version.created} UTC", version.card)
    run = shell.quote(found.run_name)
    if versions:
        suggest(f"psiarena cast run --from-run {run} --run NAME")
    else:
        suggest(f"psiarena cast profiles --run {run}")


@cast.command("run")
@click.option("--from-run", required=True, help="The run of real sessions that the clients are modelled on.")
@click.option("--run", required=True, help="The run for the new sessions.")
@click.option(
    "--turns", type=click.IntRange(1, 200), help="At most this many; the client may leave sooner.  [default: 25]"
)
@click.option(
    "--mode",
    type=click.Choice([Mode.PSYCHO.value, Mode.VANILLA.value]),
    default="psycho",
    show_default=True,
    help="How the therapist is prompted.",
)
@questionnaire_option
@start_option
@end_option
@resume_option
@prompts_option
@study_option
@job_options
def run_(mode: str, study_path: Path, job: JobOptions, **plan_fields: Any) -> None:
    """Extract profiles, let each client talk with the counselor model, and have them answer."""
    plan = jobs.Simulation(mode=Mode(mode), **plan_fields)
    with job.open_study(study_path) as study, watched(job, plan.run) as options:
        outcome = jobs.simulate(study, plan, options)
    finish(outcome, f"psiarena cast report --run {shell.quote(plan.run)}")


@cast.command()
@run_option
@questionnaire_option
@start_option
@end_option
@prompts_option
@study_option
@job_options
def answer(
    run: str,
    questionnaires: tuple[str, ...],
    start: int,
    end: int | None,
    prompts: Path | None,
    study_path: Path,
    job: JobOptions,
) -> None:
    """Have the clients of any run, real or simulated, answer in character."""
    with job.open_study(study_path) as study, watched(job, run) as options:
        outcome = jobs.answer(study, Evaluation(run, start, end), questionnaires, options, prompts)
    finish(outcome, f"psiarena cast report --run {shell.quote(run)}")


@cast.command()
@run_option
@client_option
@json_option
@study_option
def report(run: str, client: str | None, as_json: bool, study_path: Path) -> None:
    """Show session outcome, alliance and four feelings, on 0–1 with intervals."""
    with open_snapshot(study_path) as study:
        result = outcome_report(answers_of(study, OWNER, run, client))
    if as_json:
        print_json(json_output.report(result))
    else:
        _print(wording.report_table(result), wording.report_notes(result))
    suggest(f"psiarena cast compare {shell.quote(run)} OTHER_RUN")


@cast.command()
@click.argument("first")
@click.argument("second")
@client_option
@json_option
@study_option
def compare(first: str, second: str, client: str | None, as_json: bool, study_path: Path) -> None:
    """Show run FIRST minus run SECOND, on the clients that both have."""
    with open_snapshot(study_path) as study:
        result = compare_runs(study, answers_of(study, OWNER, first, client), answers_of(study, OWNER, second, client))
    if as_json:
        print_json(json_output.comparison(result))
    else:
        _print(wording.comparison_table(result), wording.comparison_notes(result))
    suggest(f"psiarena cast match --run {shell.quote(first)}")


@cast.command()
@run_option
@click.option("--fact", default=QUALITY_FACT, show_default=True, help="The imported column that gives the quality.")
@click.option("--high", default="high", show_default=True, help="Its value for good sessions.")
@click.option("--low", default="low", show_default=True, help="Its value for poor ones.")
@client_option
@json_option
@study_option
def separate(run: str, fact: str, high: str, low: str, client: str | None, as_json: bool, study_path: Path) -> None:
    """Check whether the scores tell known good sessions from poor ones."""
    with open_snapshot(study_path) as study:
        result = measure_separation(study, answers_of(study, OWNER, run, client), fact=fact, high=high, low=low)
    if as_json:
        print_json(json_output.separation(result))
    else:
        _print(wording.separation_table(result), wording.separation_notes(result))
    suggest(f"psiarena cast run --from-run {shell.quote(run)} --run NAME")


@cast.command()
@run_option
@json_option
@study_option
def match(run: str, as_json: bool, study_path: Path) -> None:
    """Check how well the profiles of simulated clients match their originals'."""
    with open_snapshot(study_path) as study:
        result = measure_fidelity(study, run)
    if as_json:
        print_json(json_output.fidelity(result))
    else:
        _print(wording.fidelity_table(result), wording.fidelity_notes(result))
    suggest(f"psiarena cast report --run {shell.quote(run)}")


@cast.command()
@click.argument("name", type=click.Choice(list(scoring_keys()), case_sensitive=False))
@click.option("--output", type=PATH, required=True, help="The .xlsx or .csv file to write.")
@force_option
@study_option
def key(name: str, output: Path, force: bool, study_path: Path) -> None:
    """Write an instrument's scoring key as a sheet, for a licence holder to put the wording in."""
    confirm_overwrite(output, study_path, force)
    scoring_key = scoring_keys()[name]
    write_key(scoring_key, output)
    say(_("Wrote {path}.", path=output))
    warn(wording.key_note(scoring_key))
    suggest(_("fill in “text” and “anchors”, then add --questionnaire {path} to `cast run`", path=output))
