"""pack and merge."""

from pathlib import Path

import click

from psiarena.cli.shared.options import PATH, confirm_overwrite, force_option, json_option, study_option
from psiarena.cli.shared.output import print_json, say, suggest
from psiarena.language import LANGUAGES, _
from psiarena.store.study import open_snapshot
from psiarena.web.page_file import is_page, write_page
from psiarena.workflows.handouts import json_output
from psiarena.workflows.handouts import merge as merging
from psiarena.workflows.handouts.packs import write_pack
from psiarena.workflows.handouts.wording import merge_lines, pack_lines, page_lines

language_option = click.option(
    "--language", type=click.Choice(LANGUAGES), help="The language that it opens in.  [default: the sessions']"
)
sender_option = click.option("--from", "sender", metavar="NAME", default="", help="Who the page says is asking.")


@click.command()
@click.option("--rater", metavar="NAME", required=True, help="Whom the file is for.")
@click.option(
    "--output", type=PATH, required=True, help="NAME.html for a browser, NAME.db for the app, or NAME.xlsx for Excel."
)
@language_option
@click.option(
    "--passphrase/--no-passphrase",
    default=None,
    help="Lock the page with a generated passphrase.  [default: if a session is confidential]",
)
@sender_option
@json_option
@force_option
@study_option
def pack(
    rater: str,
    output: Path,
    language: str | None,
    passphrase: bool | None,
    sender: str,
    as_json: bool,
    force: bool,
    study_path: Path,
) -> None:
    """Write one clinician's sessions to a file. What they are to rate blind comes with no judge output, colleague's
    rating, model or run name."""
    if passphrase and not is_page(output):
        raise click.UsageError("Only a page can have a passphrase. End the name of --output in .html.")
    with open_snapshot(study_path) as study:
        confirm_overwrite(output, study_path, force)
        if is_page(output):
            page = write_page(study, rater, output, language=language, locked=passphrase, sender=sender)
            lines, document = page_lines(page), json_output.page_document(page)
            next_step = _("send it to {name}, and take the answers file back with psiarena merge FILE", name=rater)
        else:
            packed = write_pack(study, rater, output, language)
            lines, document = pack_lines(packed, output), json_output.pack_document(packed, output)
            next_step = _("send it to {name}, and take it back with psiarena merge {path}", name=rater, path=output)
    if as_json:
        print_json(document)
    else:
        say(*lines)
        if document["message"]:
            say("", _("A message to send with it:"), "", document["message"])
    suggest(next_step)


@click.command()
@click.argument("files", nargs=-1, required=True, type=PATH)
@study_option
def merge(files: tuple[Path, ...], study_path: Path) -> None:
    """Take clinicians' answers files, packs or workbooks back into the study. Order and repetition make no difference."""
    with open_snapshot(study_path) as study:
        summary = merging.merge(study, files)
    say(*merge_lines(summary))
    if summary.conflicts:
        suggest("psiarena conflicts")
    elif summary.flags:
        suggest("psiarena flags")
    elif summary.rankings.sets and not summary.added:
        suggest("psiarena ranking")
    else:
        suggest("psiarena agreement")
