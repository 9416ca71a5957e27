"""adjudicate, conflicts and flags: the three queues that need a person's decision."""

from pathlib import Path

import click

from psiarena.cli.shared import shell
from psiarena.cli.shared.options import json_option, study_option, utterance_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.errors import UserError
from psiarena.language import _
from psiarena.records import Item, show_score
from psiarena.store.study import open_snapshot, open_study
from psiarena.workflows.rating import adjudication, review, safety
from psiarena.workflows.rating.adjudication import Dispute
from psiarena.workflows.rating.wording import party_warning
from psiarena.workflows.shared import lookup
from psiarena.workflows.shared.blindness import OWNER


def _cell(value: object) -> object:
    return " | ".join(value) if isinstance(value, list) else value or ""


def _print_queue(rows: list[dict[str, object]], as_json: bool, how_to_settle: str) -> None:
    if as_json:
        print_json(rows)
    elif rows:
        keys = [key for key in rows[0] if key != "utterance" or any(row[key] for row in rows)]
        print_table([key.capitalize() for key in keys], ([_cell(row[key]) for key in keys] for row in rows))
        suggest(how_to_settle)
    else:
        say(_("Nothing is waiting."))
        suggest("psiarena agreement")


def _dispute_row(dispute: Dispute) -> dict[str, object]:
    row: dict[str, object] = {
        "session": dispute.session.name,
        "dimension": dispute.dimension.id,
        "utterance": dispute.utterance or None,
        "scores": [f"{show_score(answer)} {answer.reason}".strip() for answer in dispute.answers],
    }
    if dispute.decision:
        row |= {"decision": show_score(dispute.decision), "by": dispute.decided_by, "reason": dispute.decision.reason}
    return row


@click.command()
@click.argument("decision", nargs=-1, metavar="[SESSION DIMENSION SCORE]")
@click.option("--rater", metavar="NAME", required=True, help="Your name. Seeing the list is recorded as an exposure.")
@click.option("--reason", default="", help="What decided it. Required with a score.")
@utterance_option
@click.option("--settled", is_flag=True, help="List the decisions made so far. Giving a new score changes one.")
@json_option
@study_option
def adjudicate(
    decision: tuple[str, ...], rater: str, reason: str, utterance: int, settled: bool, as_json: bool, study_path: Path
) -> None:
    """List the scores that clinicians put far apart, with no names; or give one its final score."""
    if len(decision) not in (0, 3):
        raise click.UsageError("Give SESSION, DIMENSION and SCORE, or none of them.")
    with open_study(study_path) as study, study.transaction():
        viewer = review.sign_in(study, rater)
        if decision:
            session = lookup.find_session(study, decision[0])
            rubric, dimension = review.find_dimension(study, viewer, session, decision[1])
            item = Item(dimension.id, utterance)
            if adjudication.is_party(study, viewer, session, rubric.id, item):
                warn(party_warning())
            adjudication.adjudicate(study, viewer, session, rubric.id, item, decision[2], reason)
        waiting = [] if decision else adjudication.disputes(study, viewer, settled=settled)
    if decision:
        say(_("Saved."))
        suggest(shell.join(["psiarena", "adjudicate", "--rater", rater]))
        return
    rows = [_dispute_row(dispute) for dispute in waiting]
    which = " --utterance N" if any(dispute.utterance for dispute in waiting) else ""
    _print_queue(rows, as_json, f"psiarena adjudicate SESSION DIMENSION SCORE{which} --rater NAME --reason TEXT")


@click.command()
@click.option(
    "--keep", metavar="ID", multiple=True, help="Settle a conflict in favour of this rating. May be repeated."
)
@json_option
@study_option
def conflicts(keep: tuple[str, ...], as_json: bool, study_path: Path) -> None:
    """List the ratings that one clinician gave differently in two copies of their file, or settle them."""
    with open_study(study_path) as study, study.transaction():
        for key in keep:
            found = [
                (item, version)
                for item in adjudication.conflicts(study, OWNER)
                for version in item.versions
                if _short(version.uid) == key
            ]
            if not found:
                raise UserError(_("No conflict has the id {id}.", id=key), _("`psiarena conflicts` lists them."))
            adjudication.settle_conflict(study, found[0][0].versions, found[0][1])
        waiting = adjudication.conflicts(study, OWNER)
    rows: list[dict[str, object]] = [
        {
            "id": _short(version.uid),
            "session": item.session.name,
            "dimension": item.dimension.id,
            "utterance": item.utterance or None,
            "rater": item.rater,
            "score": show_score(version),
            "reason": version.reason,
        }
        for item in waiting
        for version in item.versions
    ]
    _print_queue(rows, as_json, "psiarena conflicts --keep ID")


@click.command()
@click.option("--confirm", metavar="ID", help="Resolve a flag as a real concern.")
@click.option("--dismiss", metavar="ID", help="Resolve a flag as no concern.")
@click.option("--withdraw", metavar="ID", help="Take back a flag that you raised by mistake.")
@click.option("--rater", metavar="NAME", help="Your name. Required to resolve or withdraw a flag.")
@click.option("--reason", default="", help="What you found or did. Required to resolve a flag.")
@json_option
@study_option
def flags(
    confirm: str | None,
    dismiss: str | None,
    withdraw: str | None,
    rater: str | None,
    reason: str,
    as_json: bool,
    study_path: Path,
) -> None:
    """List the safety flags of clinicians and of the judge, or resolve one. This is no clinical safeguard."""
    named = [key for key in (confirm, dismiss, withdraw) if key]
    if len(named) > 1 or (named and not rater):
        raise click.UsageError("Give --confirm or --dismiss with --rater and --reason, or --withdraw with --rater.")
    with open_snapshot(study_path) as study:
        for key in named:
            concern = next((item for item in safety.concerns(study, OWNER) if _short(item.flag.uid) == key), None)
            if concern is None:
                raise UserError(_("No flag has the id {id}.", id=key), _("`psiarena flags` lists them."))
            person = review.sign_in(study, rater or "")
            if withdraw:
                safety.withdraw(study, concern, person)
            else:
                safety.resolve(study, concern, person, "confirmed" if confirm else "dismissed", reason)
        raised = safety.concerns(study, OWNER)
    rows: list[dict[str, object]] = [
        {
            "id": _short(c.flag.uid),
            "session": c.session.name,
            "turn": c.flag.turn,
            "category": c.category,
            "by": c.raised_by,
            "status": c.status,
            "note": c.flag.note,
        }
        for c in raised
    ]
    _print_queue(rows, as_json, "psiarena flags --confirm ID --rater NAME --reason TEXT")


def _short(uid: int) -> str:
    return f"{uid:016x}"[-8:]
