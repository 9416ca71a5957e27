"""The base of widgets that paint only their visible lines, so that size costs nothing."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, cast

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.scroll_view import ScrollView
from textual.strip import Strip

from psiarena.tui import look
from psiarena.tui.widgets.spans import Span, Tone

if TYPE_CHECKING:
    from psiarena.tui.screens.base.acting import ActingScreen


class Canvas(ScrollView):
    DEFAULT_CSS = """
    Canvas { overflow-x: hidden; overflow-y: auto; scrollbar-size: 0 1; scrollbar-gutter: stable; background: $background; }
    """

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._tones: dict[tuple[Tone, bool], Style] = {}
        # A strip remembers how it renders, so an unchanged line costs almost nothing.
        self._strips = lru_cache(maxsize=512)(self._new_strip)

    def clicked(self, x: int, y: int) -> None:
        """Acts on what was last drawn at this place, which may no longer be what belongs there."""

    def clicked_again(self, x: int, y: int) -> None:
        """The second click of a double click. Whatever has moved under the pointer since the first was not meant."""

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None or not self.screen.is_active:
            return
        screen = cast("ActingScreen", self.screen)
        if event.chain == 1:
            screen.attempt(self.clicked, offset.x, offset.y)
        elif event.chain == 2:
            screen.attempt(self.clicked_again, offset.x, offset.y)

    def act(self, work: Callable[..., object], *arguments: object) -> None:
        cast("ActingScreen", self.screen).act(work, *arguments)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tones.clear()
        self._strips.cache_clear()

    @property
    def takes_keys(self) -> bool:
        """A screen that routes keys itself marks the widget with the class `active` instead of focusing it."""
        return self.has_focus or self.has_class("active")

    @property
    def text_width(self) -> int:
        return self.scrollable_content_region.width

    def _style(self, tone: Tone, at_cursor: bool) -> Style:
        if (tone, at_cursor) not in self._tones:
            style = self.rich_style + self._colored(look.TONES[tone])
            if at_cursor:
                style += self._colored(look.ACTIVE_CURSOR if self.takes_keys else look.CURSOR)
            self._tones[tone, at_cursor] = style
        return self._tones[tone, at_cursor]

    def _colored(self, ink: look.Ink) -> Style:
        return ink.style(self.app.theme_variables, self.background_colors[1])

    def _new_strip(self, spans: tuple[Span, ...], at_cursor: bool, width: int) -> Strip:
        segments = [Segment(text, self._style(tone, at_cursor)) for text, tone in spans]
        return Strip(segments).adjust_cell_length(width, self._style("", at_cursor))

    def strip(self, spans: Iterable[Span], *, at_cursor: bool = False) -> Strip:
        # Textual crops the excess, and works out the inner size anew each time that it is asked.
        return self._strips(tuple(spans), at_cursor, self.outer_size.width)

    def scroll_now(self, line: int) -> None:
        if max(0, line) != self.scroll_y:
            self.scroll_to(y=max(0, line), animate=False, immediate=True, force=True)
