"""Loading a file of ratings: say how to read it, assign its columns beside a preview, and store it."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal

from psiarena.errors import UserError
from psiarena.figures import Rows
from psiarena.formats.files.columns import ColumnChoices
from psiarena.language import _, later
from psiarena.records import Condition
from psiarena.tui import pickers
from psiarena.tui.actions import Action
from psiarena.tui.look import framed
from psiarena.tui.screens.base.dialogs import Choice, Option
from psiarena.tui.screens.base.fields import Field, Values
from psiarena.tui.screens.base.forms import Form, SlowCheck
from psiarena.tui.screens.base.page import Page
from psiarena.tui.screens.study.load_options import as_last_typed, encoding_field
from psiarena.tui.widgets.pane import Pane
from psiarena.tui.widgets.spans import paragraph
from psiarena.tui.widgets.table import Column, Table
from psiarena.tui.workspace import Workspace
from psiarena.workflows.importing.ratings import wording
from psiarena.workflows.importing.ratings.loading import load_ratings, preview_ratings
from psiarena.workflows.importing.ratings.options import ROLES, RatingOptions
from psiarena.workflows.importing.ratings.summary import Preview, RatingsSummary
from psiarena.workflows.importing.screening import split_pasted_list

# What to do about a refusal, by what it is about. The form stays open for those that only a field can put right.
_IN_THE_FORM = {
    "scale": later("Give the lowest and highest score as the scale, or choose a rubric."),
    "rubric": later("Choose another rubric, or give a scale."),
    "run": later("Choose the run."),
    "rater": later("Fill in or clear the rater's name."),
}
_ON_THE_PAGE = {
    "column": later("Choose a column to say what it holds. A single rater can be named under Options."),
    "missing": later("Correct the file, leave the column out, or change the scale or the blanks under Options."),
}


def _fields(workspace: Workspace) -> list[Field]:
    conditions = {
        Condition.BLIND.value: _("blind: they saw no other score"),
        Condition.ASSISTED.value: _("assisted: they saw the judge's"),
    }

    def known(picker: pickers.Picker) -> dict[str, str] | None:
        return picker(workspace.study) if workspace.has_study else None

    return [
        Field("condition", _("How clinicians rated"), options=conditions),
        Field(
            "rubric", _("Rubric"), hint=_("the one that fits"), suggestions=known(pickers.rubric_options), browse="file"
        ),
        Field("scale", _("Or just a scale"), hint=_("such as 1-5, for the file's own dimensions")),
        Field(
            "rater", _("Rater"), hint=_("if the file has no such column"), suggestions=known(pickers.clinician_options)
        ),
        Field("run", _("Run"), hint=_("optional"), suggestions=known(pickers.run_options)),
        Field("missing", _("Scores that mean blank"), hint=_("such as 9, 99")),
        encoding_field(),
    ]


def _options(values: Values, columns: ColumnChoices) -> RatingOptions:
    return RatingOptions(
        run=values["run"] or None,
        # Dragging a file into a terminal puts quotes around its path.
        rubric=values["rubric"].strip("'\"") or None,
        scale=values["scale"] or None,
        condition=Condition(values["condition"]),
        rater=values["rater"] or None,
        missing=split_pasted_list(values["missing"]),
        encoding=values["encoding"] or None,
        columns=columns,
    )


def _in_the_apps_words(error: UserError) -> str:
    cause = wording.without_flags(error)
    advice = (_IN_THE_FORM | _ON_THE_PAGE).get(error.about)
    return f"{cause} {_(advice)}" if advice and cause != str(error) else cause


def _show_rows(table: Table[int], rows: Rows) -> None:
    columns = [Column(title, shrinks=True, optional=position >= 4) for position, title in enumerate(rows.header)]
    table.show(columns, range(len(rows.rows)), lambda index: rows.rows[index])


class LoadRatingsScreen(Page):
    """Every change of a column or an option previews the file again. `done` leaves the page that opened this one."""

    DEFAULT_CSS = """
    LoadRatingsScreen > Horizontal { height: 1fr; }
    LoadRatingsScreen #columns { width: 1fr; height: 1fr; }
    LoadRatingsScreen #summary { width: 1fr; height: 1fr; margin-left: 1; }
    LoadRatingsScreen #first { height: auto; max-height: 35%; }
    """
    AUTO_FOCUS = "#columns"

    def __init__(self, workspace: Workspace, path: Path, done: Callable[[], object]) -> None:
        super().__init__(workspace)
        self._path = path
        self._done = done
        self._typed: dict[str, str] = {}
        self._options = RatingOptions()
        self._preview: Preview | None = None
        self._is_stored = False

    def heading(self) -> str:
        if self._is_stored:
            return _("Loaded {name}", name=self._path.name)
        return _("Preview of {name}: nothing is stored yet", name=self._path.name)

    def guide(self) -> list[str]:
        return [_("Choose a column to say what it holds, or to leave it out. The preview follows each change.")]

    def body(self) -> ComposeResult:
        self.columns: Table[int] = Table(id="columns", on_open=self._ask_about_column)
        self._first: Table[int] = Table(id="first")
        with Horizontal():
            yield framed(self.columns, _("Columns"))
            yield framed(Pane(id="summary"), _("Summary"))
        yield framed(self._first, _("The first ratings"))

    def on_mount(self) -> None:
        self._ask_for_options()

    def load(self) -> None:
        preview = self._preview or Preview(columns=[])
        _show_rows(self.columns, wording.columns_table(preview.columns))
        self._first.display = preview.summary is not None
        pane = self.query_one(Pane)
        if summary := preview.summary:
            notes = [paragraph((line, "warn")) for line in wording.notes(summary)]
            raters = [" · ".join(row) for row in wording.raters_table(summary).rows]
            account = [paragraph((line, "muted")) for line in wording.account_lines(summary)]
            pane.show([*wording.ratings_lines(summary), *notes, *raters, *account])
            _show_rows(self._first, wording.first_ratings_table(summary))
        elif preview.refusal:
            text = _in_the_apps_words(preview.refusal).replace(str(self._path), self._path.name)
            pane.show([paragraph((f"✗ {text}", "bad"), hang=2)])

    def _ask_for_options(self) -> None:
        def check(options: RatingOptions) -> Preview:
            preview = preview_ratings(study_path, self._path, options)
            if preview.refusal and preview.refusal.about in _IN_THE_FORM:
                text = _in_the_apps_words(preview.refusal).replace(str(self._path), self._path.name)
                raise UserError(text, about=preview.refusal.about)
            return preview

        def submit(values: Values) -> SlowCheck:
            self._typed = values
            options = _options(values, self._options.columns)
            return SlowCheck(partial(check, options), partial(self._show, options))

        study_path = self.workspace.path
        title = _("How to read {name}", name=self._path.name)
        fields = as_last_typed(_fields(self.workspace), self._typed)
        self.app.push_screen(Form(title, fields, submit, button=_("Preview")))

    def _ask_about_column(self, index: int) -> None:
        if self._preview is None or self._is_stored or self._working:
            return
        column = self._preview.columns[index]
        assign = partial(self._assign, column.heading)
        options: list[Option] = [(_(wording.ROLE_NAMES[role]), partial(assign, role=role)) for role in ROLES]
        options.append((_("Leave it out"), partial(assign, ignored=True)))
        options.append((_("As its heading says, or a dimension's scores"), assign))
        about = [text for text in (column.question, column.example[:200]) if text]
        self.app.push_screen(Choice(_("What does “{name}” hold?", name=column.heading), about, options))

    def _assign(self, heading: str, *, role: str = "", ignored: bool = False) -> None:
        before = self._options.columns
        named = {other: name for other, name in before.named.items() if name != heading}
        if role:
            named[role] = heading
        left_out = [name for name in before.ignored if name != heading]
        if ignored:
            left_out.append(heading)
        self._preview_with(replace(self._options, columns=ColumnChoices(named, tuple(left_out))))

    async def translate(self) -> None:
        await super().translate()
        # A refusal is in the language in which it was raised.
        if self._preview and not self._is_stored:
            self._preview_with(self._options)

    def _preview_with(self, options: RatingOptions) -> None:
        self.in_thread(partial(preview_ratings, self.workspace.path, self._path, options), partial(self._show, options))

    def _show(self, options: RatingOptions, preview: Preview) -> None:
        # A file that is refused before its columns are read keeps them on screen, so that the change can be undone.
        if not preview.columns and self._preview:
            preview = replace(preview, columns=self._preview.columns)
        self._options = options
        self._preview = preview
        self.reload()

    def _store(self) -> None:
        def show(summary: RatingsSummary) -> None:
            self._is_stored = True
            self._show(self._options, Preview(summary.report.columns, summary))

        self.in_thread(partial(load_ratings, self.workspace.path, self._path, self._options, preview=False), show)

    def _finish(self) -> None:
        self.leave()
        self._done()

    def actions(self) -> list[Action]:
        if self._working:
            return []
        if self._is_stored:
            return [Action(_("Done"), self._finish, "1 escape"), Action(_("Load more"), self.leave, "2")]
        actions = []
        if self._preview and self._preview.summary:
            actions.append(Action(_("Load into the study"), self._store, "1"))
        actions.append(Action(_("Options"), self._ask_for_options, "2"))
        if self._preview and self._preview.columns:
            actions.append(Action(_("Change column"), lambda: self._ask_about_column(self.columns.cursor), "enter"))
        return [*actions, Action(_("Next pane"), self.focus_next, "tab", button=False)]
