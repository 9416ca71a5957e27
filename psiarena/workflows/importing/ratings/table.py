"""Storing a table of ratings, whole or not at all."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from psiarena.errors import UserError
from psiarena.figures import listing
from psiarena.formats.files.limits import collector_paused
from psiarena.formats.ratings.report import NeedsOption, Report, Request
from psiarena.formats.ratings.table import read_ratings
from psiarena.language import _
from psiarena.records import Condition
from psiarena.rubric import Rubric
from psiarena.store import raters
from psiarena.store.study import Study
from psiarena.workflows.importing.ratings.new_ratings import store_new_ratings
from psiarena.workflows.importing.ratings.options import RatingOptions
from psiarena.workflows.importing.ratings.rows import RowFault, RowReader
from psiarena.workflows.importing.ratings.rubric_choice import (
    candidate_rubrics,
)
from psiarena.workflows.importing.ratings.summary import RaterCount, RatingsSummary
from psiarena.workflows.shared import lookup

_MOST_FAULTS_LISTED = 10


def _refusal(path: Path, faults: Sequence[RowFault]) -> UserError:
    first, *others = sorted(faults, key=lambda fault: fault.row)
    sentences = []
    if others:
        rows = listing([str(fault.row) for fault in others], _MOST_FAULTS_LISTED)
        sentences.append(_("Other rows with faults ({count}): {rows}.", count=len(others), rows=rows))
    sentences.append(_("Nothing was imported."))
    error = first.error
    if isinstance(error, NeedsOption):
        cause = _("{path}, row {row}: {problem}", path=path, row=first.row, problem=error.cause)
        return NeedsOption(cause, " ".join([error.next_step, *sentences]), about=error.about)
    return UserError(_("{path}, row {row}: {problem}", path=path, row=first.row, problem=error), " ".join(sentences))


def _request(study: Study, path: Path, options: RatingOptions) -> Request:
    """The rubric tells a wide table's dimension columns from its other ones."""
    if options.scale:
        rubrics = []
    elif options.rubric:
        rubrics = [_named_rubric(study, options.rubric)]
    else:
        rubrics = candidate_rubrics(study)
    return Request(
        path=path,
        rubrics=rubrics,
        names_its_rubric=bool(options.rubric),
        rater=options.rater,
        missing=options.missing,
        encoding=options.encoding,
        columns=options.columns,
        flags=options.flags(),
    )


def _named_rubric(study: Study, name: str) -> Rubric:
    try:
        return lookup.peek_rubric(study, name)
    except UserError as error:
        error.about = "rubric"
        raise


def import_ratings(study: Study, path: Path, options: RatingOptions, report: Report | None = None) -> RatingsSummary:
    """A caller that gives the `report` has the file's columns in it even after a refusal."""
    report = report or Report()
    counts: Counter[tuple[int, str]] = Counter()
    with collector_paused():
        rows = read_ratings(_request(study, path, options), report)
        with study.transaction():
            reader = RowReader(study, path, options, rows, report)
            # After a fault the rest is still read, so that the user hears of every faulty row.
            for batch in reader.batches():
                if not reader.faults:
                    counts.update((rating.rater, rating.condition) for rating in batch)
                    store_new_ratings(study, batch, reader.summary)
            if reader.faults:
                raise _refusal(path, reader.faults)
    all_raters = raters.all_raters(study)
    for (rater_id, condition), count in counts.items():
        rater = all_raters[rater_id]
        reader.summary.by_rater.append(
            RaterCount(rater=rater.name, kind=rater.kind, condition=Condition(condition), ratings=count)
        )
    return reader.summary
