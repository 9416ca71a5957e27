"""The command `import-ratings`."""

from pathlib import Path

import click

from psiarena.cli.files.column_options import column_options
from psiarena.cli.files.loading_flags import CommonFlags, common_flags
from psiarena.cli.shared.options import PATH, OneValue
from psiarena.cli.shared.output import print_json, print_table, say, suggest, warn
from psiarena.formats.files.columns import ColumnChoices
from psiarena.language import _
from psiarena.records import Condition
from psiarena.workflows.importing.ratings import json_output, wording
from psiarena.workflows.importing.ratings.loading import load_ratings
from psiarena.workflows.importing.ratings.options import ROLES, RatingOptions


@click.command("import-ratings")
@click.argument("file", type=PATH)
@click.option("--run", help="The run that bare session ids belong to.")
@click.option(
    "--rubric", cls=OneValue, metavar="NAME|FILE", help="The rubric.  [default: the one that has the file's dimensions]"
)
@click.option("--scale", metavar="LOW-HIGH", help="Make a rubric of the file's own dimensions, on this scale.")
@click.option(
    "--condition",
    type=click.Choice(["blind", "assisted"]),
    default="blind",
    show_default=True,
    help="Whether the clinicians had seen the judge.",
)
@click.option("--rater", metavar="NAME", help="Who rated, where no column says, or for Label Studio's one annotator.")
@click.option("--missing", metavar="SCORE", multiple=True, help="Read this score as a blank. May be repeated.")
@column_options(ROLES)
@common_flags
def import_ratings(
    file: Path,
    run: str | None,
    rubric: str | None,
    scale: str | None,
    condition: str,
    rater: str | None,
    missing: tuple[str, ...],
    columns: ColumnChoices,
    flags: CommonFlags,
) -> None:
    """Load ratings from a table, a survey tool, SPSS or Label Studio. The file imports whole or not at all."""
    options = RatingOptions(
        run=run,
        rubric=rubric,
        scale=scale,
        condition=Condition(condition),
        rater=rater,
        missing=missing,
        encoding=flags.encoding,
        restore=flags.restore,
        columns=columns,
    )
    summary = load_ratings(flags.study_path, file, options, preview=flags.preview)
    if flags.as_json:
        print_json(json_output.ratings(summary))
    else:
        if flags.preview:
            columns_table = wording.columns_table(summary.report.columns)
            for table in (columns_table, wording.first_ratings_table(summary), wording.raters_table(summary)):
                print_table(*table)
                say("")
        say(*wording.ratings_lines(summary), *wording.account_lines(summary), *wording.notes(summary))
    if flags.preview:
        warn(_("This was a preview: nothing was stored."))
    else:
        suggest("psiarena agreement")
