"""Starting, watching and cancelling a job, and the remedies for one that did not end well."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult

from psiarena import config
from psiarena.errors import NotLocal, UserError
from psiarena.language import _, later
from psiarena.tui.actions import Action
from psiarena.tui.job import Job, Work
from psiarena.tui.look import framed
from psiarena.tui.menu import Entry
from psiarena.tui.screens.base.page import Page
from psiarena.tui.setting_names import in_app_words, variables_in, with_field_names
from psiarena.tui.widgets.pane import Pane
from psiarena.tui.widgets.spans import Paragraph, Span, Tone, bar, paragraph
from psiarena.tui.workspace import Workspace
from psiarena.workflows.jobs import unfinished, wording
from psiarena.workflows.jobs.outcome import Ending
from psiarena.workflows.jobs.settings import SettingsChanged
from psiarena.workflows.shared import privacy

_BAR_WIDTH = 30
_SECONDS_WORTH_TELLING = 5
_SIGNS: dict[Ending, tuple[str, Tone]] = {
    Ending.DONE: ("✓", "good"),
    Ending.PARTLY_DONE: ("!", "warn"),
    Ending.FAILED: ("✗", "bad"),
}


def _opened_from_home(page: Page) -> str:
    """The menu's target for the page that the user went to from Home."""
    _home, *others = [type(screen) for screen in page.app.screen_stack if isinstance(screen, Page)]
    if not others:
        return ""
    return f"{others[0].__module__.removeprefix('psiarena.tui.screens.')}:{others[0].__name__}"


def start_job(
    page: Page,
    title: str,
    work: Work,
    then: Callable[[], object] | None = None,
    *,
    entry: Entry | None = None,
    run: str | None = None,
) -> None:
    """Runs `work(study, options)` and shows its progress. It returns an Outcome, or lines to show.

    `then` runs when the user leaves the screen of a job that has not failed. If the app closes under the job, Home
    leads back to `entry` and its `run`, or else to the page that was opened from Home.
    """
    page.shell.refuse_during_job()
    job = page.shell.launch(Job(title, work, entry.target if entry else _opened_from_home(page), run))
    page.app.push_screen(JobScreen(page.workspace, job, then))


class JobScreen(Page):
    DEFAULT_CSS = "JobScreen #progress { height: auto; max-height: 50%; } JobScreen #report { height: 1fr; }"
    AUTO_FOCUS = "#report"
    AGAIN = later("Run again or resume")

    def __init__(self, workspace: Workspace, job: Job, then: Callable[[], object] | None = None) -> None:
        super().__init__(workspace)
        self.job = job
        self._then = then
        self._shown_to_end: Job | None = None

    def heading(self) -> str:
        return self.job.title

    def body(self) -> ComposeResult:
        self._progress = framed(Pane(id="progress"), _("Progress"))
        self._progress.can_focus = False
        self._report = framed(Pane(id="report"), _("What happened"))
        yield self._progress
        yield self._report

    def follow_job(self) -> None:
        if self._shown_to_end is not self.job:
            self.reload()

    def load(self) -> None:
        job = self.job
        # Read once, since the job's thread may end it at any moment.
        has_ended = job.finished
        self._progress.show(self._progress_paragraphs(has_ended))
        self._report.show(self._report_paragraphs(has_ended), keep_place=True)
        if has_ended and self._shown_to_end is not job:
            self._shown_to_end = job
            # A study that cannot be written to is the job's own error, and is on screen.
            with suppress(UserError):
                if job.uid is not None:
                    unfinished.forget(self.workspace.study, job.uid)

    def _progress_paragraphs(self, has_ended: bool) -> list[Paragraph]:
        progress = self.job.progress
        sign, tone = _SIGNS[self.job.ending]
        status: Span = (f"{sign} {self.job.status}", tone) if has_ended else (self.job.status, "bold")
        counted = f"  {progress.done}/{progress.total} {_('calls')}  "
        paragraphs = [paragraph(*bar(progress.done, max(1, progress.total), _BAR_WIDTH), counted, status)]
        paragraphs += [paragraph((wording.endpoint_line(endpoint), "muted")) for endpoint in progress.endpoints]
        counts = []
        if not has_ended and progress.seconds_waited >= _SECONDS_WORTH_TELLING:
            counts.append(_("No reply for {seconds} s.", seconds=progress.seconds_waited))
        if progress.retries.count:
            counts.append(_("Retries: {count}.", count=progress.retries.count))
        if progress.failures:
            counts.append(_("Failed sessions: {count}.", count=len(progress.failures)))
        if counts:
            paragraphs.append(paragraph((" ".join(counts), "warn")))
        return paragraphs

    def _report_paragraphs(self, has_ended: bool) -> list[str | Paragraph]:
        job = self.job
        paragraphs: list[str | Paragraph] = []
        if job.error:
            paragraphs.append(paragraph((f"✗ {in_app_words(job.error)}", "bad"), hang=2))
        paragraphs += [paragraph((f"! {with_field_names(warning)}", "warn"), hang=2) for warning in job.warnings]
        paragraphs += map(with_field_names, self._result_lines())
        if has_ended:
            return paragraphs
        if retry := job.progress.retries.latest:
            line = _("Last retry: {retry}", retry=with_field_names(wording.retry_line(retry)))
            paragraphs.append(paragraph((line, "warn"), hang=2))
        return [*paragraphs, *(paragraph((line, "muted")) for line in self.guide())]

    def _result_lines(self) -> Sequence[str]:
        outcome = self.job.outcome
        if outcome is None or not outcome.unreadable:
            return self.job.lines
        heading = _("Scores that stayed unreadable. Rate them yourself, run the job again, or use another judge:")
        others = wording.outcome_lines(replace(outcome, unreadable={}))
        return [*others, *wording.unreadable_lines(outcome.unreadable, heading)]

    def guide(self) -> list[str]:
        return [_("Every reply is saved as it arrives. You can leave this screen and keep working.")]

    def actions(self) -> list[Action]:
        job = self.job
        if self._shown_to_end is not job:
            return [Action(_("Stop the job"), job.cancel.set, "1")]
        if job.ending == Ending.DONE:
            return [Action(_("Done"), self._finish, "enter escape")]
        remedies = [Action(label, run, str(number)) for number, (label, run) in enumerate(self._remedies(), start=1)]
        return [*remedies, Action(_("Close"), self._finish, "enter escape")]

    def _remedies(self) -> list[tuple[str, Callable[[], object]]]:
        job = self.job
        error = job.error
        remedies: list[tuple[str, Callable[[], object]]] = [(_(self.AGAIN), self._again)]
        if isinstance(error, NotLocal):
            remedies.append((_("Allow this host"), partial(self._ask_consent, error.host)))
        if isinstance(error, SettingsChanged) and error.former_values:
            remedies.append((_("Restore the settings"), partial(self._restore, error)))
        elif variables := variables_in(" ".join([str(error or ""), *job.lines, *job.warnings])):
            change = partial(self.shell.open, "study.endpoint:change_settings", variables, self._again)
            remedies.append((_("Change the setting"), change))
        remedies.append((_("Set up endpoint"), partial(self.shell.open, "study.endpoint:set_up_endpoint")))
        return remedies

    def _finish(self) -> None:
        self.leave()
        if self.shell.job is self.job:
            self.shell.job = None
        if self._then and not self.job.error and self.job.ending != Ending.FAILED:
            self._then()

    def _again(self) -> None:
        self.shell.refuse_during_job()
        self.job = self.shell.launch(self.job.again())
        self.reload()

    def _restore(self, error: SettingsChanged) -> None:
        config.change_settings(error.former_values)
        self._again()

    def _ask_consent(self, host: str) -> None:
        def agree() -> None:
            privacy.consent(self.workspace.study, host)
            self._again()

        question = _(
            "Confidential transcripts of this study will be sent to {host}, now and later. The study records your consent.",
            host=host,
        )
        self.confirm(_("Allow this host"), question, _("Send them"), agree)
