"""A dialog of labelled fields, which checks them before it closes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textual import events, on
from textual.app import ComposeResult
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Input, Label, Select, TextArea

from psiarena import config
from psiarena.errors import UserError
from psiarena.language import _
from psiarena.store.study import Study
from psiarena.text import printable, split_names
from psiarena.tui.actions import Action
from psiarena.tui.screens.base.acting import ActingScreen
from psiarena.tui.screens.base.browse import Browse
from psiarena.tui.screens.base.dialogs import Choice, Dialog, Option
from psiarena.tui.screens.base.fields import Field, Values
from psiarena.tui.setting_names import in_app_words
from psiarena.tui.widgets.bars import SmallButton
from psiarena.tui.widgets.pane import Pane
from psiarena.tui.widgets.prompt import type_into
from psiarena.tui.widgets.spans import Paragraph, paragraph

if TYPE_CHECKING:
    from psiarena.tui.screens.base.page import Page

Control = Input | Select[str] | TextArea
Then = Callable[[], object] | None


@dataclass(frozen=True)
class SlowWork:
    """What `submit` returns for work that takes a while. The form stays open until it has succeeded."""

    work: Callable[[Study], Any]
    then: Callable[[Any], object]
    writes: Path | None = None  # it is not overwritten without asking


@dataclass(frozen=True)
class SlowCheck:
    """As SlowWork, for work such as a preview, which must not create a study where there is none."""

    work: Callable[[], Any]
    then: Callable[[Any], object]


def _control(field: Field) -> Control:
    if field.paragraph:
        return TextArea(printable(field.value), compact=True)
    if field.options is None:
        return Input(field.value, placeholder=field.hint, password=field.secret, compact=True)
    options = [(Content(printable(label)), value) for value, label in (field.options or {"": _("none")}).items()]
    value = field.value if field.value in field.options else options[0][1]
    return Select(options, value=value, allow_blank=False, compact=True)


class Form(Dialog):
    """`submit` may raise UserError, which keeps the form open and marks the field that the error is `about`.

    It may return something to do once the form has closed. `preview` gives lines to show as the fields change.
    """

    DEFAULT_CSS = """
    Form #fields { height: auto; max-height: 55vh; scrollbar-size-vertical: 1; }
    Form .field { height: auto; padding: 0 1; }
    Form.-tall .field { margin-bottom: 1; }
    Form .field > Label { width: 26; }
    Form .field > Input, Form .field > Select, Form .field > TextArea { width: 1fr; }
    Form .field > TextArea { height: 4; margin-bottom: 1; }
    Form .field > Input:focus, Form .field > Select:focus > SelectCurrent { background: $primary 35%; }
    Form .field.-wrong > Label { color: $text-error; text-style: bold; }
    Form Pane { max-height: 25vh; }
    """

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        submit: Callable[[Values], Then | SlowWork | SlowCheck],
        *,
        button: str = "",
        about: Sequence[str] = (),
        preview: Callable[[Values], Sequence[str]] | None = None,
    ) -> None:
        super().__init__(title)
        self.fields = fields
        self.controls = {field.key: _control(field) for field in fields}
        self.wrong: str | None = None  # the key of the marked field
        self._labels = {field.key: Label(Content(printable(field.label))) for field in fields}
        self._submit = submit
        self._button = button
        self._about = about
        self._preview = preview
        self._is_working = False
        self._checked: Values | None = None

    def body(self) -> ComposeResult:
        if self._about:
            yield Pane(id="about")
        with VerticalScroll(id="fields", can_focus=False):
            for field in self.fields:
                with Horizontal(classes="field"):
                    yield self._labels[field.key]
                    yield self.controls[field.key]
                    if field.suggestions or field.browse:
                        yield SmallButton(_("Pick…"), partial(self._pick, field))
        yield Pane(id="remarks")

    def on_mount(self) -> None:
        for pane in self.query(Pane):
            pane.can_focus = False
            pane.show(paragraph((line, "muted")) for line in self._about if pane.id == "about")
        self.set_focus(next(iter(self.controls.values())))

    def actions(self) -> list[Action]:
        # In a paragraph, Enter begins a line.
        keys = "ctrl+s enter" if any(field.paragraph for field in self.fields) else "enter ctrl+s"
        actions = [Action(self._button or _("OK"), self.submit, keys)]
        if len(self.fields) > 1:
            actions.append(Action(_("Next field"), self.focus_next, "tab"))
        if any(field.options or field.suggestions or field.browse for field in self.fields):
            actions.append(Action(_("Pick from a list"), self._pick_for_focused, "f4"))
        cancel = partial(self.shell.unless_text_is_lost, self.leave)
        return [*actions, Action(_("Cancel"), cancel, "escape")]

    @property
    def has_unsaved_text(self) -> bool:
        return any(self.values[field.key] != printable(field.value).strip() for field in self.fields if field.paragraph)

    def press(self, event: events.Key) -> bool:
        """Typing is applied at once, so that an Enter right after it submits all of it."""
        focused = self.focused
        if not isinstance(focused, Input | Select):
            return super().press(event)
        # A closed list opens with Space or a click, so that Enter means the same in every field.
        moves: dict[str, Callable[[], object]] = {
            "enter": self.submit,
            "up": self.focus_previous,
            "down": self.focus_next,
            "tab": self.focus_next,
        }
        if event.key in moves:
            moves[event.key]()
            return True
        return (isinstance(focused, Input) and type_into(focused, event)) or super().press(event)

    def paste(self, text: str) -> bool:
        if not isinstance(self.focused, Input):
            return False
        field = next(field for field in self.fields if self.controls[field.key] is self.focused)
        separator = ", " if field.several else " "
        self.focused.replace(separator.join(text.strip().splitlines()), *self.focused.selection)
        return True

    @property
    def values(self) -> Values:
        typed = {
            key: control.text if isinstance(control, TextArea) else str(control.value)
            for key, control in self.controls.items()
        }
        return Values({key: text.strip() for key, text in typed.items()}, self.fields)

    # Picking.

    def _pick_for_focused(self) -> None:
        if isinstance(self.focused, Select):
            self.focused.action_show_overlay()
        for field in self.fields:
            if self.controls[field.key] is self.focused:
                self._pick(field)

    def _pick(self, field: Field) -> None:
        self.set_focus(self.controls[field.key])
        options: list[Option] = [
            (self._suggestion(field, value, label), partial(self._fill, field, value))
            for value, label in (field.suggestions or {}).items()
        ]
        if field.browse and not options:
            self._browse(field)
        elif field.browse:
            self.app.push_screen(Choice(field.label, [], [*options, (_("A file…"), partial(self._browse, field))]))
        elif options:
            self.app.push_screen(Choice(field.label, [], options))

    def _suggestion(self, field: Field, value: str, label: str) -> str:
        if not field.several:
            return label
        return f"{'✓' if value in split_names(self.values[field.key]) else ' '} {label}"

    def _browse(self, field: Field) -> None:
        start = config.user_path(self.values[field.key])

        def fill(picked: Path) -> None:
            self._fill(field, str(picked / start.name if field.browse == "new" else picked))

        files, folders = field.browse in ("file", "either"), field.browse != "file"
        self.app.push_screen(Browse(field.label, start, fill, files=files, folders=folders))

    def _fill(self, field: Field, value: str) -> None:
        if field.several:
            names = split_names(self.values[field.key])
            value = ", ".join([name for name in names if name != value] if value in names else [*names, value])
        control = self.controls[field.key]
        if isinstance(control, Input):
            control.value = value
            control.cursor_position = len(value)

    # Checking.

    def _remark(self, paragraphs: Sequence[str | Paragraph], wrong: str | None = None) -> None:
        self.wrong = wrong if wrong in self.controls else None
        for field in self.fields:
            label = self._labels[field.key]
            label.update(Content(printable(f"✗ {field.label}" if field.key == wrong else field.label)))
            if label.parent:
                label.parent.set_class(field.key == wrong, "-wrong")
        for pane in self.query("#remarks").results(Pane):
            pane.show(paragraphs)

    def complain(self, error: UserError) -> None:
        self._remark([paragraph((f"✗ {in_app_words(error)}", "bad"), hang=2)], error.about)

    def _refuse(self, error: UserError) -> None:
        self._is_working = False
        self._checked = self.values
        if not error.about and len(self.fields) == 1:
            error.about = self.fields[0].key
        self.complain(error)
        if self.wrong:
            self.set_focus(self.controls[self.wrong])

    @on(Input.Changed)
    @on(Select.Changed)
    def _show_preview(self) -> None:
        # News of a change may come after the Enter that followed it, and must not wipe out that refusal.
        if self.values != self._checked and not self._is_working:
            self._checked = self.values
            self.attempt(lambda: self._remark(self._preview(self.values) if self._preview else []))

    def submit(self) -> None:
        if self._is_working:
            return
        page = self.shell.page
        try:
            outcome = self._submit(self.values)
            if not isinstance(outcome, SlowWork | SlowCheck):
                self.leave_and(outcome)
            elif isinstance(outcome, SlowWork) and outcome.writes:
                page.save_as(outcome.writes, partial(self._start, page, outcome))
            else:
                self._start(page, outcome)
        except UserError as error:
            self._refuse(error)

    def _start(self, page: "Page", work: SlowWork | SlowCheck) -> None:
        self._is_working = True
        self._remark([paragraph((_("Working…"), "muted"))])
        finish, fail = partial(self._finish, page, work), partial(self._fail, page)
        if isinstance(work, SlowCheck):
            page.in_thread(work.work, finish, fail)
        else:
            page.compute(work.work, finish, fail)

    def _finish(self, page: ActingScreen, work: SlowWork | SlowCheck, result: object) -> None:
        """The work is done even if the form was cancelled meanwhile, so the user still hears of it."""
        self.leave()
        page.attempt(work.then, result)

    def _fail(self, page: ActingScreen, error: UserError) -> None:
        if self.is_attached:
            self._refuse(error)
        else:
            page.complain(error)
