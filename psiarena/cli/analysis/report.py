"""report and bundle."""

from dataclasses import replace
from pathlib import Path

import click

from psiarena.cli.analysis.options import condition_option, selection_options
from psiarena.cli.shared.options import PATH, confirm_overwrite, force_option, study_option
from psiarena.cli.shared.output import say, suggest, warn
from psiarena.language import LANGUAGES, _, speaking
from psiarena.protocols.scale.report import scale_sections
from psiarena.records import Condition
from psiarena.store.study import Study, open_snapshot
from psiarena.workflows.analysis.score_table import Selection
from psiarena.workflows.reporting.bundle import SCRIPT, write_bundle
from psiarena.workflows.reporting.report import write_report
from psiarena.workflows.reporting.report_data import has_only_assisted

_condition_option = condition_option(
    default=None,
    help="Which of the clinicians' ratings to use. Assisted ones inflate agreement.  [default: blind, if there are any]",
)


def _with_condition(study: Study, selection: Selection, condition: Condition | None) -> Selection:
    if condition is None and has_only_assisted(study, selection):
        warn(_("There are no blind ratings, so this uses the assisted ones, which inflate agreement."))
        condition = Condition.ASSISTED
    return replace(selection, condition=condition or Condition.BLIND)


@click.command()
@click.option("--output", type=PATH, required=True, help="The HTML file to write.")
@click.option(
    "--language", type=click.Choice(LANGUAGES), default="en", show_default=True, help="The report's language."
)
@click.option("--no-text", is_flag=True, help="Leave out reasons, notes, session ids and clinicians' names.")
@click.option("--figures", "folder", type=PATH, help="A folder for the figures as SVG, and tables as CSV and LaTeX.")
@_condition_option
@force_option
@study_option
@selection_options
def report(
    selection: Selection,
    output: Path,
    language: str,
    no_text: bool,
    folder: Path | None,
    condition: Condition | None,
    force: bool,
    study_path: Path,
) -> None:
    """Write the agreement report: one HTML file with plots, tables and a methods text."""
    places = [output, folder] if folder else [output]
    with open_snapshot(study_path) as study:
        for place in places:
            confirm_overwrite(place, study_path, force)
        selection = _with_condition(study, selection, condition)
        with speaking(language):
            scales = scale_sections(study, text=not no_text)
        notes = write_report(study, output, selection, language=language, text=not no_text, folder=folder, extra=scales)
    warn(*notes)
    say(*(_("Wrote {path}.", path=place) for place in places))
    suggest(_("open it in a browser, and complete the marked blanks of the methods"))


@click.command()
@click.option("--output", type=PATH, required=True, help="The folder to write.")
@_condition_option
@force_option
@study_option
@selection_options
def bundle(selection: Selection, output: Path, condition: Condition | None, force: bool, study_path: Path) -> None:
    """Write the ratings behind the figures, a codebook, and an R script that recomputes the figures."""
    with open_snapshot(study_path) as study:
        confirm_overwrite(output, study_path, force)
        count = write_bundle(study, output, _with_condition(study, selection, condition))
    say(_("Wrote {count} ratings to {path}, with codes in place of names.", count=count, path=output))
    suggest(f'Rscript "{output / SCRIPT}"')
