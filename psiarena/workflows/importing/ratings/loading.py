"""Loading ratings into the study at a path, as both fronts do."""

from pathlib import Path

from psiarena.errors import UsageError, UserError
from psiarena.formats.ratings.report import Report
from psiarena.language import _
from psiarena.store import runs
from psiarena.workflows.importing.loading import open_for_import
from psiarena.workflows.importing.ratings.options import RatingOptions
from psiarena.workflows.importing.ratings.rubric_choice import parse_scale
from psiarena.workflows.importing.ratings.summary import Preview, RatingsSummary
from psiarena.workflows.importing.ratings.table import import_ratings


def load_ratings(
    study_path: Path, path: Path, options: RatingOptions, *, preview: bool, report: Report | None = None
) -> RatingsSummary:
    if options.rubric and options.scale:
        raise UsageError(_("Give a rubric or a scale, not both."), about="scale")
    if options.scale is not None:
        parse_scale(options.scale)  # refuses a bad one before the file is read
    if options.run is not None:
        runs.check_name(options.run)
    with open_for_import(study_path, preview=preview) as study:
        return import_ratings(study, path, options, report)


def preview_ratings(study_path: Path, path: Path, options: RatingOptions) -> Preview:
    """For a front on which the user goes on to say what the columns are."""
    report = Report()
    try:
        summary = load_ratings(study_path, path, options, preview=True, report=report)
    except UserError as error:
        return Preview(report.columns, refusal=error)
    return Preview(report.columns, summary)
