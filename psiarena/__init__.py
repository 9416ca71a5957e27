"""Score counseling sessions with an LLM judge, and let clinicians check and correct the judge.

The names here and in `psiarena.calibration` are the public API; docs/python.md describes them.
"""

import os
import warnings
from pathlib import Path

from psiarena.errors import UserError

__all__ = ["UserError", "load_ratings"]


def load_ratings(path: str | os.PathLike[str]) -> list[dict[str, str | float | None]]:
    """A study's current ratings, as the rows of `psiarena export ratings`. `pandas.DataFrame` takes the list.

    Warns of ratings that are left out, and raises UserError if `path` is not a study.
    """
    # Imported here so that `import psiarena`, which every command starts with, stays instant.
    from psiarena.store.study import open_snapshot
    from psiarena.workflows.exporting import tables
    from psiarena.workflows.shared.blindness import OWNER

    with open_snapshot(Path(path).expanduser()) as study:
        current, notes = tables.current_ratings(study, OWNER)
        rows = tables.rating_rows(study, current)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return [dict(zip(tables.RATING_COLUMNS, row, strict=True)) for row in rows]
