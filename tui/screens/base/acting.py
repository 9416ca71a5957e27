"""What pages and dialogs have in common: actions, keys, and errors shown as sentences."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, cast

from textual import events
from textual.screen import Screen

from psiarena.errors import UserError
from psiarena.log import log_error
from psiarena.text import printable
from psiarena.tui.actions import Action, key_of
from psiarena.tui.setting_names import in_app_words
from psiarena.tui.widgets.bars import ActionBar
from psiarena.tui.widgets.canvas import Canvas
from psiarena.tui.widgets.table import Table

if TYPE_CHECKING:
    from psiarena.tui.app import PsiArenaApp


class ActingScreen(Screen[None]):
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._ready = asyncio.Event()

    @property
    def shell(self) -> "PsiArenaApp":
        return cast("PsiArenaApp", self.app)

    def on_mount(self) -> None:
        # Handlers run from the subclass down, so this one is last.
        self.call_next(self._ready.set)

    async def wait_until_ready(self) -> None:
        """A key typed ahead waits for the screen that it was meant for."""
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                await self._ready.wait()

    def actions(self) -> list[Action]:
        """What can be done right now. Call `refresh_actions` when that changes."""
        return []

    def all_actions(self) -> list[Action]:
        return self.actions()

    def refresh_actions(self) -> None:
        for bar in self.query(ActionBar):
            bar.show([action for action in self.all_actions() if action.button])

    def close_edit(self) -> None:
        """Ends any typing that is under way, keeping what was typed."""

    @property
    def has_unsaved_text(self) -> bool:
        """Whether leaving would lose more than a line of typing."""
        return False

    def act(self, work: Callable[..., object], *arguments: Any) -> None:
        """Does what the user asked for, by key or by mouse. An open edit is closed first."""
        on_top = self.app.screen
        self.close_edit()
        # If the text could not be saved, the user has that to read first.
        if self.app.screen is on_top:
            self.attempt(work, *arguments)

    def paste(self, text: str) -> bool:
        """Takes pasted text, unless it should go to the widget in focus."""
        return False

    def attempt(self, work: Callable[..., object], *arguments: Any) -> None:
        """Runs something that may fail for a reason that the user should read."""
        try:
            with self.shell.workspace.snapshot():
                work(*arguments)
        except UserError as error:
            self.complain(error)

    def complain(self, error: UserError) -> None:
        log_error(error)
        self.app.bell()
        self.app.notify(printable(str(in_app_words(error))), severity="error", timeout=12, markup=False)

    def tell(self, message: str) -> None:
        self.app.notify(printable(message), markup=False)

    def press(self, event: events.Key) -> bool:
        """Handles a key at once, before the next is routed, so that fast typing cannot land in the wrong place."""
        key, focused = key_of(event), self.focused
        is_command = (key[0] == "f" and key[1:].isdigit()) or key in ("ctrl+s", "ctrl+q")
        # Textual's own widgets keep their keys, and an open list also keeps Esc.
        is_typing = focused is not None and not isinstance(focused, Canvas)
        if is_typing and not is_command and (key != "escape" or type(focused).__name__ == "SelectOverlay"):
            return False
        if isinstance(focused, Table) and focused.press(key):
            return True
        action = next((action for action in self.all_actions() if key in action.keys.split()), None)
        if action:
            self.act(action.run)
        return action is not None

    def leave(self) -> None:
        if self.is_attached and self.app.screen is self:
            self.app.pop_screen()
