"""results."""

from pathlib import Path

import click

from psiarena.cli.shared.options import PATH, confirm_overwrite, force_option, judge_option, rubric_option, study_option
from psiarena.cli.shared.output import say, suggest, warn
from psiarena.language import LANGUAGES, _
from psiarena.store.study import open_snapshot
from psiarena.workflows.analysis.score_table import Selection
from psiarena.workflows.reporting.results.page import write_results
from psiarena.workflows.shared.blindness import OWNER


@click.command()
@click.argument("runs", nargs=-1, metavar="[RUN]...")
@click.option("--output", type=PATH, required=True, help="The HTML file to write.")
@click.option("--language", type=click.Choice(LANGUAGES), default="en", show_default=True, help="The page's language.")
@click.option("--no-text", is_flag=True, help="Leave out quotations, analyses, session ids and people's names.")
@click.option("--figures", "folder", type=PATH, help="A folder for the figures as SVG, and tables as CSV and LaTeX.")
@judge_option
@rubric_option
@force_option
@study_option
def results(
    runs: tuple[str, ...],
    output: Path,
    language: str,
    no_text: bool,
    folder: Path | None,
    judge: str | None,
    rubric: str | None,
    force: bool,
    study_path: Path,
) -> None:
    """Write how the named runs did, or all of them, as one HTML page. It needs no clinicians' ratings."""
    places = [output, folder] if folder else [output]
    selection = Selection(viewer=OWNER, runs=tuple(dict.fromkeys(runs)), judge=judge, rubric=rubric)
    with open_snapshot(study_path) as study:
        for place in places:
            confirm_overwrite(place, study_path, force)
        notes = write_results(study, output, selection, language=language, text=not no_text, folder=folder)
    warn(*notes)
    say(*(_("Wrote {path}.", path=place) for place in places))
    suggest(_("open it in a browser"))
