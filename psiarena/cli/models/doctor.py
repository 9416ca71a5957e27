"""doctor and usage."""

from pathlib import Path

import click

from psiarena.cli.shared.options import PATH, confirm_overwrite, force_option, json_option, runs_option, study_option
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.config import Role
from psiarena.language import _
from psiarena.store.study import open_snapshot
from psiarena.workflows.jobs import json_output, wording
from psiarena.workflows.jobs.bots import read_bot
from psiarena.workflows.jobs.doctor import check_roles, configured_roles
from psiarena.workflows.jobs.usage import measure_usage, write_manifests


@click.command()
@click.option(
    "--role",
    "roles",
    type=click.Choice([role.value for role in Role]),
    multiple=True,
    help="Only this role. May be repeated.  [default: each that is set up]",
)
@click.option("--bot", type=PATH, help="Check the bot in this file, in the counselor's place.")
@json_option
@study_option
def doctor(roles: tuple[str, ...], bot: Path | None, as_json: bool, study_path: Path) -> None:
    """Check each role's endpoint with one small call, which holds nothing from any study."""
    chosen = [Role(role) for role in dict.fromkeys(roles)] or configured_roles(with_bot=bool(bot))
    checks = check_roles(chosen, bot=read_bot(bot) if bot else None)
    healthy = all(check.ok for check in checks)
    if as_json:
        print_json(json_output.role_checks(checks))
    else:
        say(*(line for check in checks for line in wording.role_check_lines(check)))
        again = f'psiarena doctor --bot "{bot}"' if bot else "psiarena doctor"
        suggest(_("psiarena generate or evaluate; add --dry-run for an estimate") if healthy else again)
    if not healthy:
        raise SystemExit(1)


@click.command()
@runs_option
@click.option("--manifest", type=PATH, help="Also write models, settings, prompt hashes and dates to this JSON file.")
@force_option
@json_option
@study_option
def usage(runs: tuple[str, ...], manifest: Path | None, force: bool, as_json: bool, study_path: Path) -> None:
    """Show the calls, tokens and cost of each run and role."""
    with open_snapshot(study_path) as study:
        report = measure_usage(study, runs)
        if manifest:
            confirm_overwrite(manifest, study_path, force)
            write_manifests(study, manifest, runs)
            warn(_("Wrote {path}.", path=manifest))
    if as_json:
        print_json(json_output.usage(report))
    else:
        print_table(*wording.usage_table(report))
        say(*wording.usage_notes(report))
        if not manifest:
            suggest(_("add --manifest FILE to keep how these runs were made"))
