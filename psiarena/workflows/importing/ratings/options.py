"""How the user asked for a table of ratings to be read."""

from dataclasses import dataclass, field

from psiarena.formats.files.columns import ColumnChoices
from psiarena.formats.ratings import report as file_report
from psiarena.records import Condition

ROLES = file_report.ROLES  # for the fronts, which do not reach into the readers


@dataclass(frozen=True, kw_only=True)
class RatingOptions:
    run: str | None = None
    rubric: str | None = None
    scale: str | None = None
    condition: Condition = Condition.BLIND
    rater: str | None = None  # for a table with no rater column, or a Label Studio export with one annotator
    missing: tuple[str, ...] = ()  # scores that stand for a blank
    encoding: str | None = None
    restore: bool = False  # take the ratings of sessions and raters that were erased
    columns: ColumnChoices = field(default_factory=ColumnChoices)

    def flags(self) -> list[str]:
        """As they are typed, apart from the columns."""
        given = [(name, getattr(self, name)) for name in ("run", "rubric", "scale", "rater", "encoding")]
        given += [("missing", score) for score in self.missing]
        if self.condition != Condition.BLIND:
            given.append(("condition", self.condition.value))
        words = [word for name, value in given if value for word in (f"--{name}", value)]
        return [*words, "--restore"] if self.restore else words
