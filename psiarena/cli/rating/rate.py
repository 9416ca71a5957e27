"""sessions and rate."""

from pathlib import Path

import click

from psiarena.cli.shared.options import json_option, runs_option, study_option, utterance_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.language import _
from psiarena.records import Condition, show_score
from psiarena.store.study import open_snapshot
from psiarena.workflows.rating import overview, review
from psiarena.workflows.rating.wording import item_name
from psiarena.workflows.shared.blindness import OWNER


@click.command()
@runs_option
@click.option("--where", metavar="TEXT|FACT=VALUE", help="Only sessions that hold this text, or have this fact.")
@json_option
@study_option
def sessions(runs: tuple[str, ...], where: str | None, as_json: bool, study_path: Path) -> None:
    """List the sessions. No score is shown."""
    with open_snapshot(study_path) as study:
        rows = overview.session_rows(study, OWNER, runs)
        if where:
            found = overview.matching(study, [row.session for row in rows], where)
            rows = [row for row in rows if row.session.id in found]
        listed = [
            {
                "name": row.session.name,
                "turns": row.session.utterance_count,
                "subject": row.session.subject,
                "language": row.session.language,
                "theme": row.session.theme,
                "judged": row.judged,
                "confidential": bool(row.session.confidential),
                "facts": overview.session_facts(study, row.session),
            }
            for row in rows
        ]
    if as_json:
        print_json(listed)
        return
    header = [_("Session"), _("Utterances"), _("Subject"), _("Language"), _("Theme"), _("Judged"), _("Confidential")]
    print_table(
        header,
        (
            [(_("yes") if cell else "") if isinstance(cell, bool) else cell for cell in item.values()][:-1]
            for item in listed
        ),
    )
    suggest(_("open them in psiarena-tui"))


# Unknown options are let through so that a negative score is read as a score.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("session")
@click.argument("dimension")
@click.argument("score")
@click.option("--rater", metavar="NAME", required=True, help="Your name.")
@click.option("--reason", default="", help="Why. Cite turns as “turn 3” or “第3轮”.")
@utterance_option
@click.option("--blind", is_flag=True, help="You have seen no other score of this session.")
@study_option
def rate(
    session: str, dimension: str, score: str, rater: str, reason: str, utterance: int, blind: bool, study_path: Path
) -> None:
    """Give one SCORE as a clinician: a number, yes or no, a choice, or N/A. It replaces your earlier one; the judge's stays."""
    with open_snapshot(study_path) as study:
        rated = review.rate(study, session, dimension, score, rater, reason, blind=blind, utterance=utterance)
    if blind and rated.condition == Condition.ASSISTED:
        warn(_("You have seen another score of this session, so this rating counts as assisted."))
    say(f"{rated.session} {item_name(*rated.item)}: {show_score(rated.answer)} ({rated.condition})")
    suggest(_("rate another dimension, or see psiarena agreement"))
