"""The form that starts a job, or sets up the models for one."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from psiarena import config
from psiarena.config import Role
from psiarena.language import _
from psiarena.tui.actions import Action
from psiarena.tui.screens.base.fields import Field, Values
from psiarena.tui.screens.base.forms import Form, Then
from psiarena.workflows.jobs.wording import endpoint_line


def number_field(key: str, label: str, value: str, usual: Iterable[int], hint: str = "") -> Field:
    """Any number can be typed, and the usual ones can be picked with a mouse."""
    return Field(key, label, value, hint, suggestions={str(number): str(number) for number in usual})


class SettingsForm(Form):
    """`extra` gives it more buttons."""

    extra: Sequence[Action] = ()

    def actions(self) -> list[Action]:
        submit, *others = super().actions()
        return [submit, *self.extra, *others]


class JobForm(SettingsForm):
    """It shows where the text of each of `roles` will go, and keeps what was typed while that is changed."""

    def __init__(
        self,
        title: str,
        fields: Sequence[Field],
        submit: Callable[[Values], Then],
        *,
        roles: Callable[[Values], Iterable[Role]],
        about: Sequence[str] = (),
        preview: Callable[[Values], Sequence[str]] = lambda values: [],
        extra: Sequence[Action] = (),
    ) -> None:
        def endpoint_lines(values: Values) -> list[str]:
            return [endpoint_line(config.endpoint(role)) for role in roles(values)]

        def checked(values: Values) -> Then:
            self.shell.refuse_during_job()
            endpoint_lines(values)
            return submit(values)

        def lines(values: Values) -> list[str]:
            return [*preview(values), *endpoint_lines(values)]

        super().__init__(title, fields, checked, button=_("Start"), about=about, preview=lines)
        self.extra = [*extra, Action(_("Set up endpoint"), partial(self._open, "study.endpoint:set_up_endpoint"), "f6")]

    def _open(self, target: str) -> None:
        self.shell.open(target)

    def on_screen_resume(self) -> None:
        self._checked = None
        self._show_preview()
