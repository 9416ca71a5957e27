"""Small windows over a page: something to read, or something to choose."""

from collections.abc import Callable, Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen

from psiarena.language import _
from psiarena.tui.actions import Action, key_of
from psiarena.tui.screens.base.acting import ActingScreen
from psiarena.tui.widgets.bars import ActionBar, Line
from psiarena.tui.widgets.pane import Pane
from psiarena.tui.widgets.spans import Paragraph
from psiarena.tui.widgets.table import Column, Table

Option = tuple[str, Callable[[], object] | None]


class Dialog(ActingScreen, ModalScreen[None]):
    DEFAULT_CSS = """
    Dialog { align: center middle; background: $background 60%; }
    Dialog > #window { width: 76; max-width: 100%; height: auto; max-height: 100%; border: round $primary; background: $background; }
    Dialog.-tall > #window { width: 88; padding: 0 1; }
    Dialog.-tall #title, Dialog.-tall #window > Pane { margin-bottom: 1; }
    Dialog Pane { height: auto; max-height: 75vh; padding-left: 1; }
    """

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with Vertical(id="window"):
            yield Line(id="title")
            yield from self.body()
            yield ActionBar()

    def on_mount(self) -> None:
        self.query_one("#title", Line).show(self.heading, tone="accent")
        self.refresh_actions()

    def all_actions(self) -> list[Action]:
        return [*self.actions(), Action(_("Quit"), self.shell.stop, "ctrl+q", button=False)]

    def leave_and(self, work: Callable[[], object] | None) -> None:
        if self.app.screen is not self:
            return
        self.leave()
        if work and isinstance(below := self.app.screen, ActingScreen):
            below.act(work)


class Notice(Dialog):
    """A click on a paragraph tagged with an Action runs it."""

    def __init__(
        self, title: str, paragraphs: Sequence[str | Paragraph], then: Callable[[], object] | None = None
    ) -> None:
        super().__init__(title)
        self.paragraphs, self._then = paragraphs, then

    def body(self) -> ComposeResult:
        yield Pane(on_pick=lambda tag: self.leave_and(tag.run) if isinstance(tag, Action) else None)

    def on_mount(self) -> None:
        self.query_one(Pane).show(self.paragraphs)

    def actions(self) -> list[Action]:
        return [Action(_("Close"), lambda: self.leave_and(self._then), "enter escape")]


class Choice(Dialog):
    """Options are numbered, and the first has the cursor."""

    DEFAULT_CSS = "Choice Pane { max-height: 45vh; margin-bottom: 1; } Choice Table { height: auto; max-height: 60vh; }"

    def __init__(self, title: str, paragraphs: Sequence[str | Paragraph], options: Sequence[Option]) -> None:
        super().__init__(title)
        self.paragraphs, self.options = paragraphs, options
        self._table: Table[int] = Table(on_open=self.choose)

    def body(self) -> ComposeResult:
        if self.paragraphs:
            yield Pane()
        yield self._table

    def on_mount(self) -> None:
        for pane in self.query(Pane):
            pane.show(self.paragraphs)
        columns = [Column(""), Column("", shrinks=True)]
        self._table.show(
            columns,
            range(len(self.options)),
            lambda n: [(str(n + 1) if n < 9 else "", "accent"), self.options[n][0]],
            _("There is nothing to choose from."),
        )
        self.set_focus(self._table)

    def choose(self, index: int) -> None:
        self.leave_and(self.options[index][1])

    def actions(self) -> list[Action]:
        return [
            Action(_("Choose"), lambda: self._table.press("enter"), "enter"),
            Action(_("Cancel"), self.leave, "escape"),
        ]

    def press(self, event: events.Key) -> bool:
        key = key_of(event)
        if key.isdecimal() and 0 < int(key) <= len(self.options):
            self.choose(int(key) - 1)
            return True
        return super().press(event)
