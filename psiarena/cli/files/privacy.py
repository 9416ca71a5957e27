"""The commands `consent`, `classify`, `erase` and `backup`."""

from pathlib import Path

import click

from psiarena.cli.shared.options import PATH, confirm_overwrite, exactly_one, force_option, json_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.language import _
from psiarena.store.study import Study, open_snapshot
from psiarena.workflows.exporting import erase as erasing
from psiarena.workflows.exporting import json_output, wording
from psiarena.workflows.exporting.erase_plan import Target, plan_erasure
from psiarena.workflows.exporting.summary import Fault
from psiarena.workflows.shared import privacy
from psiarena.workflows.shared.wording import classified_lines


@click.command()
@click.argument("host", required=False)
@click.option("--revoke", is_flag=True, help="Take the consent back.")
@json_option
@study_option
def consent(host: str | None, revoke: bool, as_json: bool, study_path: Path) -> None:
    """Let this study's confidential text go to HOST. Without one, list the hosts that may see it."""
    if revoke and host is None:
        raise click.UsageError("Name the host to revoke.")
    with open_snapshot(study_path) as study:
        name = None if host is None else privacy.consent(study, host, granted=not revoke)
        hosts = privacy.consents(study)
    if as_json:
        print_json([{"host": allowed, "since": since} for allowed, since in hosts.items()])
    elif name and revoke:
        say(_("Confidential text no longer goes to {host}.", host=name))
    elif name:
        say(_("Confidential text may now go to {host}.", host=name))
        suggest(_("run the job again; psiarena consent {host} --revoke takes this back", host=name))
    elif hosts:
        print_table([_("Host"), _("Since (UTC)")], hosts.items())
    else:
        say(_("Confidential text goes to local models only."))


@click.command()
@click.option("--run", required=True, help="The run.")
@click.option("--public", is_flag=True, help="Its text may go to any model.")
@click.option("--confidential", is_flag=True, help="Its text goes to local models only.")
@click.option("--alone", is_flag=True, help="Make it public although what it derives from stays confidential.")
@study_option
def classify(run: str, public: bool, confidential: bool, alone: bool, study_path: Path) -> None:
    """Mark a run as public or confidential. Rewrites and simulations of its sessions follow."""
    exactly_one(public=public or None, confidential=confidential or None)
    with open_snapshot(study_path) as study:
        say(*classified_lines(privacy.classify(study, run, confidential=confidential, alone=alone)))
    suggest("psiarena sessions")


def _remove_traces(study: Study, *, as_json: bool) -> list[Fault]:
    faults = erasing.remove_traces(study)
    if as_json:
        print_json(json_output.removed_traces(faults))
    return faults


def _preview_erasure(study: Study, target: Target, name: str, *, as_json: bool) -> None:
    plan = plan_erasure(study, target, name)
    if as_json:
        print_json(json_output.erasure(plan, faults=[], erased=False))
    else:
        say(_("This would be erased for good:"), *wording.erasure_lines(plan))
    suggest(_("add --yes to erase it"))


def _erase(study: Study, target: Target, name: str, *, as_json: bool) -> list[Fault]:
    outcome = erasing.erase(study, target, name)
    if as_json:
        print_json(json_output.erasure(outcome.plan, outcome.faults, erased=True))
    else:
        say(_("Erased:"), *wording.erasure_lines(outcome.plan))
    return outcome.faults


@click.command()
@click.argument("session", required=False)
@click.option("--subject", help="Every session of this client.")
@click.option("--rater", metavar="NAME", help="This clinician or judge, and all that they wrote.")
@click.option("--run", help="This run and what derives from it. Its files and its name can be used again.")
@click.option("--yes", is_flag=True, help="Do it. Without this, only show what would go.")
@click.option("--traces", is_flag=True, help="Finish an erasure that another program held up.")
@json_option
@study_option
def erase(
    session: str | None,
    subject: str | None,
    rater: str | None,
    run: str | None,
    yes: bool,
    traces: bool,
    as_json: bool,
    study_path: Path,
) -> None:
    """Remove a SESSION, a subject, a rater or a run from the study and its backups. It cannot be undone."""
    names = {Target.SESSION: session, Target.SUBJECT: subject, Target.RATER: rater, Target.RUN: run}
    given = [(target, name) for target, name in names.items() if name is not None]
    if len(given) != (0 if traces else 1):
        raise click.UsageError("Give exactly one of SESSION, --subject, --rater, --run and --traces.")
    with open_snapshot(study_path) as study:
        if traces:
            faults = _remove_traces(study, as_json=as_json)
        else:
            target, name = given[0]
            if not yes:
                _preview_erasure(study, target, name, as_json=as_json)
                return
            faults = _erase(study, target, name, as_json=as_json)
    if faults:
        warn(*wording.fault_lines(faults))
        raise SystemExit(1)


@click.command()
@click.option("--output", type=PATH, help="The copy.  [default: beside the study, named by the time]")
@force_option
@study_option
def backup(output: Path | None, force: bool, study_path: Path) -> None:
    """Copy the study, even while it is in use. Later erasures reach the copy where it was written."""
    with open_snapshot(study_path) as study:
        output = output or privacy.default_backup_path(study_path)
        confirm_overwrite(output, study_path, force)
        say(*privacy.backup(study, output))
    suggest(_("to use the copy, name it with --study"))
