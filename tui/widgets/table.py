"""A table with a cursor. Textual's DataTable needs seconds for 10,000 rows; this formats only those in view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Generic, TypeVar

from rich.cells import cell_len
from textual.geometry import Size
from textual.strip import Strip

from psiarena.tui.widgets.canvas import Canvas
from psiarena.tui.widgets.spans import Span, fit

Item = TypeVar("Item")
Cell = str | Span
_ROWS_MEASURED = 200
_NARROWEST = 8


@dataclass(frozen=True)
class Column:
    title: str
    right: bool = False
    shrinks: bool = False  # may be clipped when the table is too wide
    optional: bool = False  # dropped, last first, when the table is too wide
    width: int = 0  # at least
    grows: bool = False  # takes the width that is left over


class Table(Canvas, Generic[Item], can_focus=True):
    """Rows are items; `cells` says how one looks. Enter or a click opens an item, and a click on a title picks its column."""

    def __init__(
        self,
        *,
        id: str | None = None,
        classes: str | None = None,
        on_open: Callable[[Item], None] | None = None,
        on_move: Callable[[Item], None] | None = None,
        on_title: Callable[[int], None] | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.clicked_column: int | None = None
        self._columns: Sequence[Column] = ()
        self._cells: Callable[[Item], Sequence[Cell]] = lambda item: ()
        self._widths: list[int] = []
        self._empty = ""
        self._drawn_items: dict[int, Item] = {}  # by line of the table
        self._was_just_moved = False
        self._on_open, self._on_move, self._on_title = on_open, on_move, on_title

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.cursor < len(self.items) else None

    @property
    def _title_rows(self) -> int:
        return int(any(column.title for column in self._columns))

    def show(
        self,
        columns: Sequence[Column | str],
        items: Sequence[Item],
        cells: Callable[[Item], Sequence[Cell]],
        empty: str = "",
    ) -> None:
        self._columns = [Column(column) if isinstance(column, str) else column for column in columns]
        # Rows may have come or gone in another window, and the cursor belongs to its item.
        current = self.current
        if current is not None and current in items and items[self.cursor : self.cursor + 1] != [current]:
            self.cursor = items.index(current)
        self.items, self._cells, self._empty = items, cells, empty
        self._measure()
        self.move_to(self.cursor)

    def row_text(self, index: int) -> list[str]:
        return [cell if isinstance(cell, str) else cell[0] for cell in self._cells(self.items[index])]

    def _natural_widths(self) -> list[int]:
        count = len(self.items)
        sample = [
            self.row_text(index) for index in {*range(min(count, _ROWS_MEASURED)), *range(max(0, count - 20), count)}
        ]
        return [
            max(c.width, cell_len(c.title), *(cell_len(row[n]) for row in sample), 1)
            for n, c in enumerate(self._columns)
        ]

    def _measure(self) -> None:
        widths = self._natural_widths()

        def excess() -> int:
            return sum(width + 2 for width in widths if width) - 1 - self.text_width

        for index in reversed(range(len(widths))):
            if self._columns[index].optional and excess() > 0:
                widths[index] = 0
        shrinking = [n for n, column in enumerate(self._columns) if column.shrinks] or [
            n for n, width in enumerate(widths) if width == max(widths)
        ]
        while excess() > 0 and shrinking and widths[widest := max(shrinking, key=widths.__getitem__)] > _NARROWEST:
            widths[widest] = max(_NARROWEST, widths[widest] - max(1, excess() // (2 * len(shrinking))))
        if growing := [n for n, column in enumerate(self._columns) if column.grows]:
            widths[growing[0]] += max(0, -excess() - 1)
        self._widths = widths
        self.virtual_size = Size(self.text_width, max(1, len(self.items)) + self._title_rows)

    def on_resize(self) -> None:
        self._measure()
        self.call_after_refresh(self._reveal_cursor)

    def _reveal_cursor(self) -> None:
        visible, top = self.size.height - self._title_rows, round(self.scroll_y)
        # The row above stays in view, since it may be a heading.
        wanted = min(max(top, self.cursor - visible + 1 + (visible > 3)), max(0, self.cursor - (visible > 3)))
        if visible > 0 and wanted != top:
            self.scroll_now(wanted)

    def move_to(self, index: int) -> None:
        self.cursor = max(0, min(index, len(self.items) - 1))
        self._reveal_cursor()
        self.refresh()
        if self._on_move and self.items:
            self._on_move(self.items[self.cursor])

    def press(self, key: str) -> bool:
        """Handles a key, if it is one of the table's."""
        page = max(1, self.size.height - 2)
        steps = {
            "up": -1,
            "down": 1,
            "pageup": -page,
            "pagedown": page,
            "home": -len(self.items),
            "end": len(self.items),
        }
        if key in steps:
            self.move_to(self.cursor + steps[key])
        elif key == "enter" and self._on_open and self.items:
            self.clicked_column = None
            self._on_open(self.items[self.cursor])
        else:
            return False
        return True

    def _column_at(self, x: int) -> int | None:
        edges = accumulate(width + 2 if width else 0 for width in self._widths)
        return next((column for column, edge in enumerate(edges) if x < edge), None)

    def clicked(self, x: int, y: int) -> None:
        column = self._column_at(x)
        self._was_just_moved = False
        if y < self._title_rows:
            if self._on_title and column is not None:
                self.act(self._on_title, column)
        elif y in self._drawn_items:
            self.act(self._pick, self._drawn_items[y], column)

    def _pick(self, item: Item, column: int | None) -> None:
        if item not in self.items:
            return
        row = self.items.index(item)
        # Where moving shows something, the first click only moves.
        self._was_just_moved = row != self.cursor and self._on_move is not None
        self.clicked_column = column
        self.move_to(row)
        if self._on_open and not self._was_just_moved:
            self._on_open(item)

    def clicked_again(self, x: int, y: int) -> None:
        if self._was_just_moved and self._on_open and self.items:
            self._was_just_moved = False
            self.act(self._on_open, self.items[self.cursor])

    def _line(self, cells: Sequence[Cell], *, at_cursor: bool = False) -> Strip:
        spans: list[Span] = [("›" if at_cursor and self.takes_keys else " ", "accent")]
        for cell, column, width in zip(cells, self._columns, self._widths, strict=False):
            text, tone = cell if isinstance(cell, tuple) else (cell, "")
            if width:
                spans.append((fit(text, width, right=column.right) + "  ", tone))
        return self.strip(spans, at_cursor=at_cursor)

    def render_line(self, y: int) -> Strip:
        if y < self._title_rows:
            return self._line([(column.title, "muted") for column in self._columns])
        row = y - self._title_rows + round(self.scroll_y)
        self._drawn_items.pop(y, None)
        if row < len(self.items):
            self._drawn_items[y] = self.items[row]
            return self._line(self._cells(self.items[row]), at_cursor=row == self.cursor)
        return self.strip([(fit(f" {self._empty}", self.text_width), "muted")] if row == 0 else ())
