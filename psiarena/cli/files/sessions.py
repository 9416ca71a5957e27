"""The commands `subjects` and `swap-speakers`, which correct what was loaded."""

from pathlib import Path

import click

from psiarena.cli.shared.options import json_option, runs_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest
from psiarena.cli.shared.shell import quote
from psiarena.figures import listing
from psiarena.language import _
from psiarena.store.study import open_snapshot
from psiarena.workflows.importing.subjects import by_subject, change_lines, set_subject
from psiarena.workflows.rating import speakers
from psiarena.workflows.shared import lookup


@click.command()
@click.argument("sessions", nargs=-1)
@click.option("--set", "subject", metavar="NAME", help="Give the SESSIONS to this subject; with '', each to its own.")
@runs_option
@json_option
@study_option
def subjects(
    sessions: tuple[str, ...], subject: str | None, runs: tuple[str, ...], as_json: bool, study_path: Path
) -> None:
    """List the subjects with their sessions, or say whose the SESSIONS are."""
    if bool(sessions) != (subject is not None):
        raise click.UsageError("Give both SESSIONS and --set, or neither.")
    with open_snapshot(study_path) as study:
        listed = lookup.sessions_of(study, runs)
        if subject is not None:
            change = set_subject(study, sessions, subject)
            if as_json:
                print_json({"changed": change.changed, "notes": change_lines(change)})
            else:
                say(*change_lines(change))
            return
    names = {name: [session.name for session in own] for name, own in by_subject(listed).items()}
    if as_json:
        print_json([{"subject": name, "sessions": own} for name, own in names.items()])
        return
    print_table([_("Subject"), _("Sessions"), ""], [(name, len(own), listing(own)) for name, own in names.items()])
    suggest("psiarena subjects SESSION... --set NAME")


@click.command("swap-speakers")
@click.argument("session")
@click.option("--yes", is_flag=True, help="Do it. Without this, only show what would happen.")
@json_option
@study_option
def swap_speakers(session: str, yes: bool, as_json: bool, study_path: Path) -> None:
    """Swap the counselor and the client of a SESSION. Its ratings are set aside with the session as it was."""
    with open_snapshot(study_path) as study:
        plan = speakers.swap_speakers(study, session) if yes else speakers.plan_swap(study, session)
    if as_json:
        print_json(
            {
                "session": plan.session.name,
                "set_aside_in": plan.set_aside_in,
                "ratings": plan.ratings,
                "derived": plan.derived,
                "assigned": plan.assigned,
                "handed_out": plan.handed_out,
                "swapped": yes,
            }
        )
    else:
        say(*speakers.swap_lines(plan))
    if yes:
        suggest(f"psiarena evaluate --run {quote(plan.session.run_name)}")
    else:
        suggest(_("add --yes to swap them"))
