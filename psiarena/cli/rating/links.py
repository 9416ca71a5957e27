"""serve and link."""

import signal
from contextlib import suppress
from pathlib import Path

import click

from psiarena.cli.rating.packs import language_option, sender_option
from psiarena.cli.shared.options import PATH, json_option, study_option
from psiarena.cli.shared.output import print_json, say, suggest, warn
from psiarena.language import _
from psiarena.store.study import open_snapshot
from psiarena.workflows.handouts import links
from psiarena.workflows.handouts.json_output import link_document
from psiarena.workflows.handouts.wording import link_lines, link_message


@click.command()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="Any other than this computer's own needs TLS or a proxy."
)
@click.option(
    "--port", type=click.IntRange(0, 65535), default=links.DEFAULT_PORT, show_default=True, help="0 takes any free one."
)
@click.option("--cert", "certificate", type=PATH, help="A TLS certificate, in PEM.")
@click.option("--key", type=PATH, help="The certificate's private key.")
@click.option("--behind-proxy", "proxy", metavar="URL", help="The https address of the reverse proxy in front of it.")
@study_option
def serve(
    host: str, port: int, certificate: Path | None, key: Path | None, proxy: str | None, study_path: Path
) -> None:
    """Serve the rating page to those who have a link, and save each answer in the study. Ctrl+C stops it."""
    # Imported here because aiohttp is slow to load, and `link` does not need it.
    from psiarena.web.hosting import Hosting, Server

    server = Server(study_path, Hosting(host=host, port=port, certificate=certificate, key=key, proxy=proxy))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        say(_("Serving the rating page at {address} until you press Ctrl+C.", address=server.address))
        suggest("psiarena link --rater NAME")
        server.wait()
    server.stop()


@click.command()
@click.option("--rater", metavar="NAME", required=True, help="Whom the link is for.")
@click.option("--base-url", metavar="URL", help="Where the server is reached.  [default: where it was last started]")
@click.option(
    "--days",
    type=click.IntRange(1, links.LONGEST_DAYS),
    default=links.DEFAULT_DAYS,
    show_default=True,
    help="How long it works.",
)
@click.option("--supervisor", is_flag=True, help="It can also settle disputes, and confirm or dismiss flags.")
@click.option("--revoke", is_flag=True, help="End all of this rater's links, and make none.")
@language_option
@sender_option
@json_option
@study_option
def link(
    rater: str,
    base_url: str | None,
    days: int,
    supervisor: bool,
    revoke: bool,
    language: str | None,
    sender: str,
    as_json: bool,
    study_path: Path,
) -> None:
    """Make a link that opens one clinician's sessions in any browser, while `psiarena serve` runs."""
    if revoke:
        _revoke(study_path, rater, as_json)
        return
    with open_snapshot(study_path) as study:
        made = links.make_link(
            study, rater, base_url=base_url, days=days, supervisor=supervisor, sender=sender, language=language
        )
    if as_json:
        print_json(link_document(made))
    else:
        say(made.url)
        warn(*link_lines(made), "", _("A message to send with it:"), "", link_message(made, made.language), "")
    suggest("psiarena serve")


def _revoke(study_path: Path, rater: str, as_json: bool) -> None:
    with open_snapshot(study_path) as study:
        count = links.revoke_links(study, rater)
    if as_json:
        print_json({"url": None, "revoked": count})
    else:
        say(_("Links of {name} that have been ended: {count}.", name=rater, count=count))
