"""Putting right what was loaded or run by mistake: erasing, swapping speakers and setting subjects."""

from collections.abc import Callable, Sequence
from functools import partial

from psiarena.figures import listing
from psiarena.language import _
from psiarena.records import Run, Session
from psiarena.tui import pickers
from psiarena.tui.screens.base.dialogs import Choice, Notice, Option
from psiarena.tui.screens.base.fields import Field, Values
from psiarena.tui.screens.base.forms import Form, SlowWork
from psiarena.tui.screens.base.page import Page
from psiarena.tui.widgets.spans import paragraph
from psiarena.workflows.exporting.erase import erase
from psiarena.workflows.exporting.erase_plan import Target, plan_erasure
from psiarena.workflows.exporting.summary import EraseOutcome, ErasePlan
from psiarena.workflows.exporting.wording import erasure_lines, fault_lines
from psiarena.workflows.importing.subjects import change_lines, set_subject
from psiarena.workflows.rating.speakers import plan_swap, swap_lines, swap_speakers


def _after_erasure(page: Page, outcome: EraseOutcome) -> None:
    workspace = page.workspace
    erased_raters = outcome.plan.raters
    then: Callable[[], object] = page.reload
    # Whoever erased themselves must not be signed in again by the next screen, and a screen may be about the run.
    if workspace.known_viewer in erased_raters:
        then = partial(page.shell.switch_study, workspace.path)
    elif outcome.plan.runs:
        then = page.shell.go_home
    if workspace.preferences.get("name") in [rater.name for rater in erased_raters]:
        workspace.preferences.set("name", "")
    faults = [paragraph((line, "bad")) for line in fault_lines(outcome.faults)]
    page.app.push_screen(Notice(_("Erased:"), [*faults, *erasure_lines(outcome.plan)], then))


def _confirm_erasure(page: Page, target: Target, name: str, plan: ErasePlan) -> None:
    def erase_now() -> None:
        page.compute(lambda study: erase(study, target, name), partial(_after_erasure, page))

    options: list[Option] = [(_("Cancel"), None), (_("Erase for good"), erase_now)]
    page.app.push_screen(Choice(_("This would be erased for good:"), erasure_lines(plan), options))


def preview_erasure(page: Page, target: Target, name: str) -> None:
    page.shell.refuse_during_job()
    page.compute(lambda study: plan_erasure(study, target, name), partial(_confirm_erasure, page, target, name))


def erase_run(page: Page, run: Run) -> None:
    preview_erasure(page, Target.RUN, run.name)


def ask_what_to_erase(page: Page) -> None:
    def ask_name(target: Target, label: str, names: pickers.Picker) -> None:
        def submit(values: Values) -> SlowWork:
            name = values.required("name")
            return SlowWork(
                lambda study: plan_erasure(study, target, name), partial(_confirm_erasure, page, target, name)
            )

        field = Field("name", label, suggestions=names(page.workspace.study))
        page.app.push_screen(Form(_("Erase"), [field], submit, button=_("Preview")))

    page.shell.refuse_during_job()
    targets = [
        (Target.SESSION, _("Session"), pickers.session_options),
        (Target.SUBJECT, _("Subject"), pickers.subject_options),
        (Target.RATER, _("Rater"), pickers.rater_options),
        (Target.RUN, _("Run"), pickers.run_options),
    ]
    options = [(label, partial(ask_name, target, label, names)) for target, label, names in targets]
    page.app.push_screen(Choice(_("What to erase"), [], options))


def preview_swap(page: Page, session: Session) -> None:
    def swap() -> None:
        swap_speakers(page.workspace.study, session.name)
        page.reload()
        page.tell(_("Swapped the speakers of {session}.", session=session.name))

    page.shell.refuse_during_job()
    lines = swap_lines(plan_swap(page.workspace.study, session.name))
    page.app.push_screen(Choice(_("Swap the speakers"), lines, [(_("Cancel"), None), (_("Swap them"), swap)]))


def ask_subject(page: Page, chosen: Sequence[Session], then: Callable[[], object] | None = None) -> None:
    def submit(values: Values) -> Callable[[], object]:
        change = set_subject(page.workspace.study, [session.name for session in chosen], values["subject"])
        (then or page.reload)()
        return partial(page.notice, _("Set the subject"), change_lines(change))

    named = [session.subject for session in chosen if session.subject != session.name]
    field = Field(
        "subject",
        _("Subject"),
        named[0] if named else "",
        hint=_("empty: a subject of its own"),
        suggestions=pickers.subject_options(page.workspace.study),
    )
    about = [
        _("Sessions ({count}): {names}.", count=len(chosen), names=listing([session.name for session in chosen])),
        _("A code is safer than a name, since exports carry the subject."),
    ]
    page.app.push_screen(Form(_("Set the subject"), [field], submit, button=_("Save"), about=about))


def offer_repairs(page: Page, session: Session | None, run: str) -> None:
    options: list[Option] = []
    if session:
        options += [
            (_("Swap the speakers of {session}", session=session.name), partial(preview_swap, page, session)),
            (_("Set the subject of {session}", session=session.name), partial(ask_subject, page, [session])),
            (
                _("Erase the session {session}", session=session.name),
                partial(preview_erasure, page, Target.SESSION, session.name),
            ),
        ]
    options.append((_("Erase the run {run}", run=run), partial(preview_erasure, page, Target.RUN, run)))
    page.app.push_screen(Choice(_("Put right"), [], options))
