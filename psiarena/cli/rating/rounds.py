"""sample, practice, target and rounds."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from psiarena.cli.rating.ranking_round import draw_ranking_round
from psiarena.cli.shared import shell
from psiarena.cli.shared.options import (
    Number,
    OneValue,
    can_ask,
    json_option,
    judge_option,
    rubric_option,
    runs_option,
    study_option,
)
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.language import _
from psiarena.round_records import Purpose
from psiarena.store.study import Study, open_snapshot
from psiarena.text import split_names
from psiarena.workflows.rating import rounds as queues
from psiarena.workflows.rating import sampling, targeting
from psiarena.workflows.rating.progress import round_progress, within_rater, within_rater_codes
from psiarena.workflows.rating.ranking.progress import ranking_progress
from psiarena.workflows.rating.rater_checks import ALPHA
from psiarena.workflows.rating.removal import plan_removal, remove_round
from psiarena.workflows.rating.watch import rater_warnings
from psiarena.workflows.rating.wording import (
    consistency_line,
    forecast_lines,
    progress_header,
    progress_row,
    removal_lines,
    subset_lines,
    warning_lines,
)
from psiarena.workflows.shared.blindness import OWNER

raters_option = click.option(
    "--raters",
    metavar="A,B",
    required=True,
    callback=lambda _c, _p, names: tuple(split_names(names)),
    help="The clinicians' names.",
)


@click.command()
@click.option("--run", "runs", multiple=True, help="The run to draw from. May be repeated.  [default: all]")
@click.option(
    "--size", type=click.IntRange(1), help="How many sessions to draw. Only --undecided can choose it itself."
)
@raters_option
@click.option(
    "--seed", type=click.IntRange(0, 2**62), help="Makes the draw repeatable.  [default: random, and recorded]"
)
@click.option(
    "--overlap",
    type=click.IntRange(0),
    help="Sessions that everyone rates; the rest go to one rater each.  [default: all]",
)
@click.option("--repeats", type=click.IntRange(0), default=0, help="Sessions that each rater meets twice, unannounced.")
@click.option(
    "--assisted-share",
    type=Number(0, 1),
    default=0,
    help="Show the judge on this share of each rater's sessions, to measure anchoring.",
)
@click.option("--unseen", is_flag=True, help="Draw only sessions of which no rater has seen a score.")
@rubric_option
@click.option(
    "--dimensions",
    metavar="A,B",
    default="",
    callback=lambda _c, _p, names: tuple(split_names(names)),
    help="Ask only these dimensions, or groups of them, by id or name.  [default: all]",
)
@click.option(
    "--flagged",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Draw up to N of the sessions from those that the judge flagged, to learn what it misses of a rare event.",
)
@click.option("--undecided", is_flag=True, help="Ask only the dimensions whose verdict is still “too few ratings”.")
@click.option(
    "--judge",
    cls=OneValue,
    metavar="NAME",
    help="With --undecided, whose verdicts.  [default: the one that scored most]",
)
@click.option(
    "--matched", is_flag=True, help="Draw subjects, each with a session from every run. Sizes then count subjects."
)
@click.option("--rank", is_flag=True, help="Draw matched sets from two to six runs, for the raters to put in order.")
@click.option(
    "--perspectives",
    metavar="A,B",
    default="",
    callback=lambda _c, _p, names: tuple(split_names(names)),
    help="With --rank, the groups of the rubric to rank on, or overall.  [default: all of them]",
)
@click.option("--preview", is_flag=True, help="Show the hours and the expected precision, and draw nothing.")
@click.option("--yes", is_flag=True, help="Draw without asking.")
@study_option
def sample(rank: bool, preview: bool, yes: bool, study_path: Path, **flags: Any) -> None:
    """Draw a blind round, stratified by run, judge score and theme, or with --rank a round of matched sets."""
    if rank:
        draw_ranking_round(study_path, flags, preview=preview, yes=yes)
    elif flags.pop("perspectives"):
        raise click.UsageError("--perspectives goes with --rank.")
    else:
        _draw_blind_round(preview=preview, yes=yes, study_path=study_path, **flags)


def _draw_blind_round(
    size: int | None, undecided: bool, judge: str | None, preview: bool, yes: bool, study_path: Path, **as_given: Any
) -> None:
    design = sampling.Design(size=size or 1, **as_given)
    if undecided and design.dimensions:
        raise click.UsageError("Give --undecided or --dimensions, not both.")
    if not undecided and size is None:
        raise click.UsageError("Missing option '--size'.")
    if not undecided and judge:
        raise click.UsageError("--judge goes with --undecided.")
    with open_snapshot(study_path) as study:
        if undecided:
            from psiarena.workflows.analysis.undecided import undecided_design  # numpy would slow the other commands

            design = undecided_design(study, design, judge=judge, choose_size=size is None)
            say(
                _(
                    "Undecided dimensions: {count}. Sessions to draw: {size}.",
                    count=len(design.dimensions),
                    size=design.size,
                )
            )
        say(*forecast_lines(sampling.forecast(study, design)))
    if preview or (can_ask() and not yes and not click.confirm(_("Draw this round?"), default=True, err=True)):
        return
    with open_snapshot(study_path) as study:
        drawn = sampling.draw(study, design)
    say(_("Drew round {name}, with seed {seed}.", name=drawn.name, seed=drawn.seed))
    warn(_("Raters at this machine choose “Rate blind” in psiarena-tui. Send the others a page or a link."))
    suggest(
        "; ".join(
            shell.join(["psiarena", "pack", "--rater", name, "--output", f"{name}.html"]) for name in design.raters
        )
    )


@click.command()
@click.argument("sessions", nargs=-1, required=True)
@raters_option
@click.option(
    "--reference", metavar="NAME", help="Whose scores and reasons to show.  [default: the clinicians' effective ones]"
)
@study_option
def practice(sessions: tuple[str, ...], raters: tuple[str, ...], reference: str | None, study_path: Path) -> None:
    """Put SESSIONS first in each rater's queue, with reference scores shown after each. They stay out of the results."""
    with open_snapshot(study_path) as study:
        say(_("Made round {name}.", name=queues.set_practice(study, sessions, raters, reference).name))
    suggest(f"psiarena sample --size 50 --raters {shell.quote(','.join(raters))}")


@click.command()
@runs_option
@click.option("--rater", metavar="NAME", required=True, help="Who will review them.")
@click.option("--size", type=click.IntRange(1), default=20, show_default=True, help="At most this many sessions.")
@judge_option
@study_option
def target(runs: tuple[str, ...], rater: str, size: int, judge: str | None, study_path: Path) -> None:
    """Queue sessions that are unreadable, low, near a pass mark or that the judge wavers on. They never count toward agreement."""
    with open_snapshot(study_path) as study:
        made, doubts = targeting.target(study, runs, rater, size, judge)
    say(_("Made round {name}.", name=made.name), *(f"  {_(doubt)}: {count}" for doubt, count in doubts.items()))
    suggest(shell.join(["psiarena-tui", str(study_path), "--rater", rater]))


def _remove(study: Study, name: str, *, yes: bool) -> None:
    say(*removal_lines(remove_round(study, name) if yes else plan_removal(study, name)))
    if yes:
        say(_("Removed round {name}.", name=name))
    else:
        suggest(_("add --yes to remove it"))


@click.command()
@click.option(
    "--remove", metavar="ROUND", help="Remove a round that holds no ratings. Without --yes, only show what would go."
)
@click.option("--yes", is_flag=True, help="With --remove, do it.")
@json_option
@study_option
def rounds(remove: str | None, yes: bool, as_json: bool, study_path: Path) -> None:
    """Show each rater's progress, time and consistency, and warn of straight-lining, haste and drift."""
    if remove and as_json:
        raise click.UsageError("--remove prints no JSON.")
    with open_snapshot(study_path) as study:
        if remove:
            _remove(study, remove, yes=yes)
            return
        progress, consistency = round_progress(study) + ranking_progress(study), within_rater(study)
        of_codes = within_rater_codes(study)
        warnings = rater_warnings(study, OWNER)
    if as_json:
        print_json(
            {
                "progress": list(map(asdict, progress)),
                "within_rater": list(map(asdict, consistency)),
                "within_rater_codes": list(map(asdict, of_codes)),
                "warnings": [{"round": w.round, "rater": w.rater, **asdict(w.finding)} for w in warnings],
                "false_alarm_rate": ALPHA,
            }
        )
        return
    print_table(progress_header(), map(progress_row, progress))
    say(
        *subset_lines(progress),
        *map(consistency_line, consistency),
        *map(consistency_line, of_codes),
        *warning_lines(warnings),
    )
    steps = dict.fromkeys(
        "psiarena ranking" if row.purpose == Purpose.RANK else "psiarena agreement" for row in progress
    )
    suggest("; ".join(steps) or "psiarena sample --size 50 --raters A,B,C")
