"""The app: it wires screens to the workspace, and holds what outlives a screen."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App, SystemCommand
from textual.screen import Screen

from psiarena.errors import UserError
from psiarena.language import _, current_language, set_language
from psiarena.tui import look
from psiarena.tui.actions import Action
from psiarena.tui.screens.base.acting import ActingScreen
from psiarena.tui.screens.base.page import Page
from psiarena.tui.screens.study.home import HomeScreen
from psiarena.tui.workspace import Workspace

if TYPE_CHECKING:
    from psiarena.tui.job import Job
    from psiarena.web.hosting import Server


class PsiArenaApp(App[None]):
    TITLE = "psiarena"
    CSS = look.CSS
    VERTICAL_BREAKPOINTS = look.HEIGHTS

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.job: Job | None = None
        self.server: Server | None = None  # of the rating page
        self.pages_opened = 0
        self.came_from: tuple[Path, str | None] | None = None  # the study and rater, while a pack is open
        self.animation_level = "none"
        self.register_theme(look.DARK)
        self.register_theme(look.LIGHT)
        self.theme = look.LIGHT.name if workspace.preferences.get("theme").endswith("light") else look.DARK.name

    def on_mount(self) -> None:
        self._start()
        self.set_interval(0.25, self._show_job_status)
        self.set_interval(0.5, self._follow_study)

    def _start(self) -> None:
        if self.workspace.pack_owner:
            self._open_pack()
        else:
            self.push_screen(HomeScreen(self.workspace))

    def _open_pack(self) -> None:
        from psiarena.workflows.rating import rounds
        from psiarena.workflows.rating.ranking.sheet import ranking_queue

        has_ratings = rounds.queue(self.workspace.study, self.workspace.viewer)
        has_only_sets = not has_ratings and ranking_queue(self.workspace.study, self.workspace.viewer)
        self.open("ranking.sheet:RankScreen" if has_only_sets else "rating.blind:BlindScreen")

    def refuse_during_job(self) -> None:
        if self.job and not self.job.finished:
            raise UserError(_("Another job is running."), _("Wait for it, or stop it."))

    def switch_study(self, path: Path, rater_name: str | None = None) -> None:
        self.refuse_during_job()
        opened = Workspace(path, rater_name)
        self.stop_server()
        self.came_from = (self.workspace.path, self.workspace.rater_name) if opened.pack_owner else None
        while len(self.screen_stack) > 1:
            self.pop_screen()
        self.workspace.close()
        self.workspace = opened
        self._start()

    def go_home(self) -> None:
        while len(self.screen_stack) > 2:
            self.pop_screen()

    @property
    def page(self) -> Page:
        return next(screen for screen in reversed(self.screen_stack) if isinstance(screen, Page))

    def open(self, target: str, *arguments: Any) -> None:
        """Opens "module:Page" or calls "module:function" of tui/screens. Importing late keeps start-up quick."""
        module, name = target.split(":")
        opener = getattr(import_module(f"psiarena.tui.screens.{module}"), name)
        if isinstance(opener, type):
            self.push_screen(opener(self.workspace, *arguments))
        else:
            opener(self.page, *arguments)

    def with_name(self, then: Callable[[], object]) -> None:
        """Asks who is looking, the first time that it matters."""
        if self.workspace.rater_name:
            self.workspace.sign_in(self.workspace.rater_name)
            then()
        else:
            self.open("study.settings:ask_name", then)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded and await self._screen_takes(event):
            return
        await super().on_event(event)

    async def _screen_takes(self, event: events.Key | events.Paste) -> bool:
        screen = self.screen if self.screen_stack else None
        if not isinstance(screen, ActingScreen):
            return False
        await screen.wait_until_ready()
        try:
            with self.workspace.snapshot():
                return screen.press(event) if isinstance(event, events.Key) else screen.paste(event.text)
        except UserError as error:
            screen.complain(error)
            return True

    def global_actions(self) -> list[Action]:
        return [
            Action("English" if current_language() == "zh" else "中文", self._switch_language, "f2", button=False),
            Action(_("Light or dark"), self._switch_theme, "f3", button=False),
            Action(_("All commands"), self.action_command_palette, "ctrl+p", button=False),
            Action(_("Quit"), self.stop, "ctrl+q", button=False),
        ]

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if isinstance(screen, ActingScreen):
            for action in screen.all_actions():
                yield SystemCommand(action.label, action.key_name, partial(screen.act, action.run))

    def action_command_palette(self) -> None:
        from textual.command import CommandPalette

        if not isinstance(self.screen, CommandPalette):
            self.push_screen(CommandPalette(placeholder=_("Type to find a command"), id="--command-palette"))

    def action_help_quit(self) -> None:
        self.notify(_("Press Ctrl+Q to quit."))

    def unless_text_is_lost(self, leave: Callable[[], object]) -> None:
        if isinstance(self.screen, ActingScreen) and self.screen.has_unsaved_text:
            self.page.confirm(_("Your text"), _("Your changes are not saved."), _("Discard them"), leave)
        else:
            leave()

    def stop(self) -> None:
        self.unless_text_is_lost(self._stop_unless_busy)

    def _stop_unless_busy(self) -> None:
        if self.job and not self.job.finished:
            question = _("A job is running. Its replies so far are saved, and starting it again resumes it.")
            self.page.confirm(_("Quit"), question, _("Stop the job and quit"), self._exit_now)
        elif self.server:
            question = _("The server stops with this app. Raters' answers wait in their browsers until it runs again.")
            self.page.confirm(_("Quit"), question, _("Stop the server and quit"), self._exit_now)
        else:
            self._exit_now()

    def _exit_now(self) -> None:
        self.page.act(self.page.before_leaving)
        self.exit()

    def _switch_language(self) -> None:
        set_language("en" if current_language() == "zh" else "zh")
        self.workspace.preferences.set("language", current_language())
        self.call_next(self.page.translate)

    def _switch_theme(self) -> None:
        self.theme = look.LIGHT.name if self.current_theme.dark else look.DARK.name
        self.workspace.preferences.set("theme", self.theme)

    def launch(self, job: "Job") -> "Job":
        self.job = job
        path = self.workspace.path

        def run() -> None:
            job.run(path)
            self.call_later(self._show_job_status)

        self.run_worker(run, thread=True)
        return job

    def stop_server(self) -> None:
        if self.server:
            self.server.stop()
            self.server = None

    def job_status(self) -> str:
        return self.job.status if self.job else ""

    def _show_job_status(self) -> None:
        if self.is_running and self.job and isinstance(self.screen, Page) and self.screen.is_mounted:
            self.screen.follow_job()

    def _follow_study(self) -> None:
        # Timers go on while the app shuts down and takes its screens apart.
        if self.is_running and self.screen_stack and isinstance(self.screen, Page):
            # A study that cannot be read is reported when the user next does something.
            with suppress(UserError):
                self.screen.follow_study()

    def on_unmount(self) -> None:
        self.stop_server()
        if self.job:
            self.job.cancel.set()
        self.workspace.close()
