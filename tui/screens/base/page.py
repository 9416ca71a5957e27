"""A full screen: a title, a body and a bar of actions."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from textual.app import ComposeResult

from psiarena.errors import NotFound, UserError
from psiarena.language import _, current_language
from psiarena.store.study import Study, open_study
from psiarena.tui.actions import Action
from psiarena.tui.screens.base.acting import ActingScreen
from psiarena.tui.screens.base.dialogs import Choice, Notice
from psiarena.tui.widgets.bars import ActionBar, Line
from psiarena.tui.widgets.spans import Paragraph, fit, paragraph
from psiarena.tui.workspace import Workspace
from psiarena.workflows.rating import overview

T = TypeVar("T")
# So that following a busy job takes a small share of the time, however large the study.
_RESTS_BETWEEN_RELOADS = 20


class Page(ActingScreen):
    """A subclass gives `heading`, `body` and `actions`, and fills its widgets in `load`."""

    DEFAULT_CSS = """
    Page { background: $background; }
    Page > #title { background: $panel; }
    Page Pane { padding-left: 1; }
    """

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self._language = current_language()
        self._working = 0
        self._pages_seen = 0
        self._data_version: int | None = None
        self._is_loading = False
        self._loads_slowly = False
        self._is_out_of_date = False
        self._next_reload = 0.0

    def heading(self) -> str:
        raise NotImplementedError

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def load(self) -> None:
        """Reads the study into the widgets: at first, on coming back from another page, and on `reload`."""

    def guide(self) -> list[str]:
        """Paragraphs for the top of the help."""
        return []

    def compose(self) -> ComposeResult:
        yield Line(id="title")
        yield from self.body()
        yield ActionBar()

    def all_actions(self) -> list[Action]:
        own = self.actions()
        back = [] if any("escape" in action.keys for action in own) else [Action(_("Back"), self.leave, "escape")]
        refresh = Action(_("Refresh"), self.reload, "f5", button=self._is_out_of_date)
        return [*own, *back, refresh, Action(_("Help"), self.show_help, "? f1"), *self.shell.global_actions()]

    def show_title(self) -> None:
        if self._working:
            right = _("Working…")
        elif self._is_out_of_date:
            right = _("The study has changed. F5 refreshes.")
        else:
            right = " · ".join(filter(None, [self.shell.job_status(), self.workspace.rater_name]))
        for title in self.query("#title").results(Line):
            title.show(self.heading(), right, "bold")

    def follow_job(self) -> None:
        """Called a few times a second while there is a job."""
        self.show_title()

    def reload(self) -> None:
        started = time.monotonic()
        self._is_out_of_date = False
        self._is_loading = True
        try:
            with self.workspace.snapshot():
                self._data_version = self.workspace.data_version()
                self.load()
        except UserError as error:
            self._cannot_load(error)
        finally:
            self._is_loading = False
        self._next_reload = started + _RESTS_BETWEEN_RELOADS * (time.monotonic() - started)
        self.show_title()
        self.refresh_actions()

    def _cannot_load(self, error: UserError) -> None:
        self.complain(error)
        if isinstance(error, NotFound) and len(self.app.screen_stack) > 2:
            super().leave()

    def follow_study(self) -> None:
        """Called a few times a second. Figures that take a while are not computed again unless the user asks."""
        if self._working or not self._ready.is_set() or time.monotonic() < self._next_reload:
            return
        if self.workspace.data_version() == self._data_version:
            return
        if self._loads_slowly:
            self._is_out_of_date = True
            self.show_title()
            self.refresh_actions()
        else:
            self.reload()

    def before_leaving(self) -> None:
        """Called when the user goes back from this page, quits the app on it, or has it rebuilt in the other language."""

    def leave(self) -> None:
        self.close_edit()
        # A full disk must not trap anyone on a page.
        self.attempt(self.before_leaving)
        super().leave()

    def on_mount(self) -> None:
        self.shell.pages_opened += 1
        self._pages_seen = self.shell.pages_opened
        self.reload()

    async def on_screen_resume(self) -> None:
        if self.app.screen is not self:
            return
        # Another page may have changed the study. A dialog says so itself, by calling `reload`.
        came_back, self._pages_seen = self._pages_seen != self.shell.pages_opened, self.shell.pages_opened
        if self._language != current_language():
            await self.translate()
        elif came_back:
            self.reload()

    async def translate(self) -> None:
        self._language = current_language()
        self.attempt(self.before_leaving)
        self._ready.clear()
        await self.recompose()
        self.reload()
        self._ready.set()
        if self.focused is None:
            self.focus_next()

    def in_thread(
        self, work: Callable[[], T], then: Callable[[T], object], failed: Callable[[UserError], object] | None = None
    ) -> None:
        """Does slow work while the page stays responsive."""

        def finish(outcome: Callable[[], object]) -> None:
            self._working -= 1
            if not self.is_attached:
                return
            if is_loading:
                # Storing the figures that were just computed is no change by someone else.
                with suppress(UserError):
                    self._data_version = self.workspace.data_version()
            self.attempt(outcome)
            self.show_title()
            self.refresh_actions()

        def run() -> None:
            try:
                outcome: Callable[[], object] = partial(then, work())
            except UserError as error:
                outcome = partial(failed or (self._cannot_load if is_loading else self.complain), error)
            if app.is_running:
                app.call_from_thread(finish, outcome)

        app = self.app
        is_loading = self._is_loading
        self._loads_slowly |= is_loading
        self._working += 1
        self.show_title()
        app.run_worker(run, thread=True)

    def compute(
        self,
        work: Callable[[Study], T],
        then: Callable[[T], object],
        failed: Callable[[UserError], object] | None = None,
    ) -> None:
        """As `in_thread`, with a connection of its own. Read the workspace before `work`, not inside it."""

        def with_study() -> T:
            with open_study(self.workspace.path, create=True) as study:
                version = overview.data_version(study)
                with study.snapshot():
                    result = work(study)
                if is_loading and overview.data_version(study) != version:
                    self._is_out_of_date = True
                return result

        is_loading = self._is_loading
        self.in_thread(with_study, then, failed)

    def save_as(self, path: Path, write: Callable[[], object]) -> None:
        """Nothing is overwritten without asking, and the study and clinicians' unmerged work never are."""
        from psiarena.workflows.handouts.overwriting import refuse_unmerged  # it would slow the app's start

        if path.exists() and self.workspace.has_study and path.samefile(self.workspace.path):
            raise UserError(_("{path} is the study itself.", path=path), _("Choose another name."))
        refuse_unmerged(path, self.workspace.path)
        if path.is_file() or (path.is_dir() and any(path.iterdir())):
            self.confirm(
                _("Overwrite {path}?", path=path), _("{path} already exists.", path=path), _("Overwrite"), write
            )
        else:
            write()

    def notice(self, title: str, paragraphs: Sequence[str | Paragraph]) -> None:
        self.app.push_screen(Notice(title, paragraphs))

    def confirm(self, title: str, question: str, yes: str, then: Callable[[], object]) -> None:
        """The safe answer comes first, so that a stray Enter gives it."""
        self.app.push_screen(Choice(title, [question], [(_("Cancel"), None), (yes, then)]))

    def show_help(self) -> None:
        keys = [
            paragraph((fit(action.key_name, 8), "accent"), action.label, hang=8, tag=action)
            for action in self.all_actions()
        ]
        guide = self.guide()
        self.app.push_screen(Notice(_("Help"), [*guide, "", *keys] if guide else keys))
