"""aggregate."""

from collections.abc import Sequence
from pathlib import Path

import click

from psiarena.cli.shared.options import (
    PATH,
    OneValue,
    exactly_one,
    json_option,
    judge_option,
    rubric_option,
    study_option,
)
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.language import _
from psiarena.rubric import ARENA_RUBRIC
from psiarena.store.study import open_snapshot
from psiarena.workflows.importing.folders import check_folder, sync_folder
from psiarena.workflows.means import aggregate as aggregating
from psiarena.workflows.means.aggregate_json import aggregate_document
from psiarena.workflows.means.aggregate_wording import (
    aggregate_notes,
    aggregate_table,
    codes_table,
    subgroup_codes_table,
    subgroup_table,
)
from psiarena.workflows.means.pass_rule import PassRule
from psiarena.workflows.shared import lookup
from psiarena.workflows.shared.blindness import OWNER
from psiarena.workflows.shared.facts import Requirement

_LAST_NUMBER = 1_000_000


def _requirements(
    _context: click.Context, _parameter: click.Parameter, given: Sequence[str]
) -> tuple[Requirement, ...]:
    requirements = []
    for text in given:
        fact, equals, value = text.replace("＝", "=").partition("=")
        if not (fact.strip() and equals):
            raise click.BadParameter("Write FACT=VALUE, such as theme=family.")
        requirements.append(Requirement(fact.strip(), value.strip()))
    return tuple(requirements)


def _end_of_range(start: int, end: int | None, count: int | None) -> int | None:
    if count and (start or end):
        raise click.UsageError("Give -n, or --start and --end, but not both.")
    if end is not None and end <= start:
        raise click.UsageError("--end must be above --start.")
    return count or end


def _print_tables(result: aggregating.Aggregate) -> None:
    if result.totals:
        print_table(*aggregate_table(result))
    if result.totals and result.subgroups:
        say("")
        print_table(*subgroup_table(result))
    for table in (codes_table(result), subgroup_codes_table(result)):
        if table.rows:
            say("")
            print_table(*table)


@click.command()
@click.option("--score-dir", type=PATH, help="A folder of scoresN.txt files.")
@click.option("--run", help="A run in the study.")
@click.option(
    "-n", "count", type=click.IntRange(1, _LAST_NUMBER), help="Expect sessions 0 to N-1, and count only those."
)
@click.option("--start", type=click.IntRange(0, _LAST_NUMBER), default=0, help="The first session's number.")
@click.option(
    "--end", type=click.IntRange(1, _LAST_NUMBER), help="Expect sessions up to this number, and stop before it."
)
@click.option("--by", cls=OneValue, metavar="FACT", help="Also show each value of theme, or of an imported column.")
@click.option(
    "--where", multiple=True, metavar="FACT=VALUE", callback=_requirements, help="Only these sessions. May be repeated."
)
@click.option(
    "--pass-rule",
    type=click.Choice([rule.value for rule in PassRule]),
    default=PassRule.CODE.value,
    show_default=True,
    help="Pass on means, as Ψ-Arena's code and tables do, or on totals, as its paper's text says.",
)
@click.option("--check", is_flag=True, help="Exit 1 if any session is missing or incomplete.")
@click.option("--exclude-na", is_flag=True, help="Leave N/A out of every mean, where Ψ-Arena counts it as 0.")
@judge_option
@rubric_option
@json_option
@study_option
def aggregate(
    score_dir: Path | None,
    run: str | None,
    count: int | None,
    start: int,
    end: int | None,
    by: str | None,
    where: tuple[Requirement, ...],
    pass_rule: str,
    check: bool,
    exclude_na: bool,
    judge: str | None,
    rubric: str | None,
    as_json: bool,
    study_path: Path,
) -> None:
    """Show a run's means and pass rates: the judge's, and below them with clinicians' scores where there are any."""
    exactly_one(score_dir=score_dir, run=run)
    scope = aggregating.Scope(
        start=start,
        end=_end_of_range(start, end, count),
        where=where,
        by=by,
        exclude_na=exclude_na,
        pass_rule=PassRule(pass_rule),
    )
    if score_dir:
        check_folder(score_dir, "scores")
    # A named judge or rubric can only mean scores in the study.
    from_files = None if judge or rubric else score_dir
    with open_snapshot(study_path, create=bool(score_dir)) as study:
        name = sync_folder(study, score_dir, warn)[0] if score_dir else run or ""
        scoring = lookup.scoring_of(study, name, rubric=ARENA_RUBRIC if from_files else rubric, judge=judge)
        result = aggregating.aggregate(study, OWNER, scoring, scope, folder=from_files)
    if as_json:
        print_json(aggregate_document(result))
    else:
        _print_tables(result)
        say(*aggregate_notes(result))
        suggest(_("review the scores in psiarena-tui, or draw a blind round with psiarena sample"))
    if check and (result.incomplete or result.missing):
        raise SystemExit(1)
