"""Several jobs in a row, under one budget and with one outcome."""

from collections.abc import Callable, Sequence
from functools import partial

from psiarena.records import Session
from psiarena.store.study import Study
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.jobs.outcome import Outcome
from psiarena.workflows.judging.evaluate import Evaluation, evaluate
from psiarena.workflows.judging.version import Judge


class Stages:
    """Runs jobs one after another, and adds what each did to `outcome`."""

    def __init__(self, name: str, options: JobOptions) -> None:
        self._options = options
        self.outcome = Outcome(name, spent=options.spent)
        self._counted: dict[str, tuple[int, int]] = {}  # finished and already done, by run

    def run(self, job: Callable[[JobOptions], Outcome]) -> None:
        """Does nothing once a stage has been stopped."""
        total = self.outcome
        if total.stopped:
            return
        stage = job(self._options)
        self._count(stage)
        total.failures += stage.failures
        total.unreadable |= stage.unreadable
        total.other_faults += stage.other_faults
        total.stopped = stage.stopped

    def _count(self, stage: Outcome) -> None:
        """A session that one stage holds and the next judges counts once."""
        finished, already_done = stage.finished, stage.already_done
        if stage.run in self._counted:
            finished_before, done_before = self._counted[stage.run]
            finished, already_done = max(finished, finished_before), min(already_done, done_before)
        self._counted[stage.run] = finished, already_done
        self._add_up()

    def _add_up(self) -> None:
        self.outcome.finished = sum(finished for finished, _already_done in self._counted.values())
        self.outcome.already_done = sum(already_done for _finished, already_done in self._counted.values())

    def leave_out_earlier_work(self) -> None:
        """What the stages so far found already done no longer counts, so it cannot make a failure look partly done."""
        self._counted = {run: (finished, 0) for run, (finished, _already_done) in self._counted.items()}
        self._add_up()

    def judge(self, study: Study, judge: Judge, listed: Sequence[Session]) -> None:
        """A stage for each run that these sessions belong to."""
        for run in dict.fromkeys(session.run_name for session in listed):
            of_run = [session for session in listed if session.run_name == run]
            self.run(partial(evaluate, study, Evaluation(run), judge, only=of_run))
