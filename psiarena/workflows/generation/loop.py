"""The feedback loop as an experiment: each arm rewrites the same sessions, and one judge scores them all."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from psiarena.config import Role
from psiarena.errors import UserError
from psiarena.language import _
from psiarena.records import Rater, Session
from psiarena.run_settings import FeedbackBasis, Mode
from psiarena.store import raters, runs, sessions
from psiarena.store.study import Study
from psiarena.workflows.correction import corrected_scores
from psiarena.workflows.generation.generate import generate
from psiarena.workflows.generation.plan import Generation, endpoints_for
from psiarena.workflows.generation.preparation import check_run, turns_like, turns_of
from psiarena.workflows.generation.rewrites import (
    feedback_scoring,
    recorded_feedback_judge,
    rewrite_runs,
    rewrites_of,
    scoring_for_arm,
)
from psiarena.workflows.generation.simulate import calls_in_session
from psiarena.workflows.jobs import run_names, unfinished
from psiarena.workflows.jobs.options import JobOptions
from psiarena.workflows.jobs.outcome import Outcome
from psiarena.workflows.jobs.run_names import NameTaken
from psiarena.workflows.jobs.runner import check_privacy
from psiarena.workflows.jobs.settings import SettingsChanged
from psiarena.workflows.judging.evaluate import JudgeChoice, configured_judge
from psiarena.workflows.judging.stages import Stages
from psiarena.workflows.judging.tuned import with_guidance
from psiarena.workflows.judging.version import Judge
from psiarena.workflows.shared import judge_versions, lookup
from psiarena.workflows.shared.lookup import Scoring

MOST_ITERATIONS = 10


@dataclass(frozen=True, kw_only=True)
class Experiment:
    run: str  # the baseline
    arms: tuple[FeedbackBasis, ...] = tuple(FeedbackBasis)
    iterations: int = 1
    only: tuple[str, ...] = ()  # session names; by default the whole run
    name: str | None = None  # the start of the new runs' names; by default the baseline's
    judge: str | None = None  # whose scores make the first feedback
    turns: int | None = None
    cards: str | None = None  # for loaded sessions, which have none of their own

    def run_name(self, arm: FeedbackBasis, iteration: int) -> str:
        return f"{self.name or self.run}-{arm}-{iteration}"

    @property
    def run_names(self) -> list[str]:
        return [self.run_name(arm, iteration) for iteration in range(1, self.iterations + 1) for arm in self.arms]


def chosen_sessions(study: Study, plan: Experiment) -> list[Session]:
    listed = [session for session in lookup.sessions_of(study, [plan.run]) if session.utterance_count]
    by_name = {}
    for session in listed:
        by_name[session.name] = session
        by_name[session.bare_name] = session
    if not listed or any(name not in by_name for name in plan.only):
        raise UserError(
            _("Run “{run}” has no transcript to judge in that range.", run=plan.run),
            _("`psiarena sessions` lists them."),
        )
    if not plan.only:
        return listed
    return list(dict.fromkeys(by_name[name] for name in plan.only))


def _generation(plan: Experiment, arm: FeedbackBasis, iteration: int, judge: Rater | None) -> Generation:
    return Generation(
        run=plan.run_name(arm, iteration),
        mode=Mode.REWRITE,
        cards=plan.cards,
        turns=plan.turns,
        resume=True,
        feedback_run=plan.run if iteration == 1 else plan.run_name(arm, iteration - 1),
        feedback=arm,
        compared_runs=tuple(plan.run_names),
        feedback_judge=judge.name if judge else None,
    )


def expected_calls(study: Study, plan: Experiment) -> int:
    """Roughly. Each session that is not finished takes its turns, and a summary and a judge's call by perspective."""
    perspectives = len(feedback_scoring(study, plan.run, plan.judge).rubric.rubric.groups)
    turns = turns_of(study, _generation(plan, plan.arms[0], 1, None))
    calls_by_session = {
        original.bare_name: calls_in_session(Mode.REWRITE, turns or turns_like(study, original)) + 2 * perspectives
        for original in chosen_sessions(study, plan)
    }
    total = 0
    for name in plan.run_names:
        run = runs.find(study, name)
        finished = {session.bare_name for session in sessions.listed(study, run)} if run else set()
        total += sum(calls for session, calls in calls_by_session.items() if session not in finished)
    return total


def _check_runs(study: Study, plan: Experiment, scoring: Scoring, options: JobOptions, prompts: Path | None) -> None:
    """Each of the experiment's runs must be new, or its own and made with these settings."""
    for arm in plan.arms:
        for iteration in range(1, plan.iterations + 1):
            generation = _generation(plan, arm, iteration, scoring_for_arm(study, scoring, arm).judge)
            run = runs.find(study, generation.run)
            if run is None or run.settings.feedback_run != generation.feedback_run:
                run_names.check_new(study, generation.run)
            elif iteration == 1:
                check_run(study, replace(generation, prompts=prompts), options)


def stale_runs_of(study: Study, plan: Experiment) -> set[str]:
    """The runs that rewrote any of the plan's sessions from feedback that has changed since."""
    rewrites = rewrites_of(study, plan.run)
    return {
        rewrite.session.run_name
        for original in chosen_sessions(study, plan)
        for rewrite in rewrites.get(original.id, [])
        if rewrite.stale
    }


def stopped_experiment(study: Study, baseline: str) -> Experiment | None:
    """As far as its unfinished run tells: an arm or an iteration that never began has left no trace."""
    for run in reversed(rewrite_runs(study, baseline)):
        named = re.fullmatch(rf"(.+)-{run.settings.feedback}-(\d+)", run.name)
        if named and unfinished.is_worth_resuming(study, run):
            listed = [*sessions.listed(study, run), *sessions.listed(study, run, pending=True)]
            only = tuple(session.bare_name for session in listed)
            return Experiment(
                run=baseline, name=named[1], iterations=int(named[2]), turns=run.settings.turns, only=only
            )
    return None


def check_name(study: Study, plan: Experiment, options: JobOptions, stale_runs: Collection[str]) -> None:
    """Refuses a name under which the plan's sessions would not all be rewritten from the feedback as it stands."""
    _check_runs(study, plan, feedback_scoring(study, plan.run, plan.judge), options, prompts=None)
    for name in plan.run_names:
        if name in stale_runs:
            raise NameTaken(name, _("They were rewritten from feedback that has changed since. Choose another name."))


def free_name(study: Study, plan: Experiment, options: JobOptions, stale_runs: Collection[str]) -> str:
    """The first of BASELINE, BASELINE-v2 and so on under which both arms are new or can be continued."""
    name = plan.run
    version = 1
    while True:
        try:
            check_name(study, replace(plan, name=name, arms=tuple(FeedbackBasis)), options, stale_runs)
        except (NameTaken, SettingsChanged):
            version += 1
            name = f"{plan.run}-v{version}"
        else:
            return name


def _feedback_judge_so_far(study: Study, plan: Experiment) -> str | None:
    """The one that this experiment began with, if it has begun."""
    for arm in FeedbackBasis:
        if run := runs.find(study, plan.run_name(arm, 1)):
            return recorded_feedback_judge(study, run.settings)
    return None


def _scoring_judge(study: Study, feedback: Scoring, choice: JudgeChoice, options: JobOptions) -> Judge:
    """The judge in the settings, with the guidance of the feedback's judge if that was tuned."""
    judge = configured_judge(study, replace(choice, rubric=feedback.rubric.label), options.models.endpoint(Role.JUDGE))
    if feedback.judge:
        uncorrected = judge_versions.uncorrected(study, feedback.judge)
        if uncorrected.is_tuned and not judge_versions.is_panel(feedback.judge):
            return with_guidance(study, judge, uncorrected.name)
    return judge


class _Loop:
    def __init__(self, study: Study, plan: Experiment, choice: JudgeChoice, options: JobOptions) -> None:
        self._study = study
        self._plan = plan
        self._prompts = choice.prompts
        self.stages = Stages(plan.run, options)
        feedback_judge = plan.judge or _feedback_judge_so_far(study, plan)
        self._first_feedback = feedback_scoring(study, plan.run, feedback_judge, choice.rubric)
        self._scoring_judge = _scoring_judge(study, self._first_feedback, choice, options)
        _check_runs(study, plan, self._first_feedback, options, choice.prompts)

    def judge(self, listed: Sequence[Session]) -> list[Session]:
        """Returns the sessions from which the experiment can go on: none after a stop, and none that failed."""
        self.stages.judge(self._study, self._scoring_judge, listed)
        if correction := self._correction():
            corrected_scores.apply_to_new_scores(self._study, correction)
        if self.stages.outcome.stopped:
            return []
        failed = {failure.session for failure in self.stages.outcome.failures}
        return [session for session in listed if session.name not in failed]

    def rewrite(self, arm: FeedbackBasis, iteration: int, sources: Sequence[Session]) -> list[Session]:
        """Returns the new sessions that were finished and judged, from which the arm can go on."""
        generation = replace(
            _generation(self._plan, arm, iteration, self._feedback_judge(arm, iteration)),
            prompts=self._prompts,
            only=tuple(session.bare_name for session in sources),
        )
        self.stages.run(partial(generate, self._study, generation))
        if runs.find(self._study, generation.run) is None:
            return []
        finished = lookup.sessions_of(self._study, [generation.run])
        return self.judge([session for session in finished if session.bare_name in generation.only])

    def _correction(self) -> Rater | None:
        """The judge of the first feedback, if it corrects the very judge that scores the new sessions."""
        judge = self._first_feedback.judge
        scoring_judge_id = raters.find_version(self._study, self._scoring_judge.version)
        if judge and judge.is_corrected and judge.parent == scoring_judge_id and not judge_versions.is_panel(judge):
            return judge
        return None

    def _feedback_judge(self, arm: FeedbackBasis, iteration: int) -> Rater | None:
        """Later iterations learn from new sessions, which only the scoring judge and its correction have scored."""
        judge = self._first_feedback.judge if iteration == 1 else self._correction()
        scoring = replace(self._first_feedback, judge=judge or self._scoring_judge.as_rater(self._study))
        return scoring_for_arm(self._study, scoring, arm).judge


def run_loop(study: Study, plan: Experiment, options: JobOptions, choice: JudgeChoice | None = None) -> Outcome:
    """Running it again continues: finished sessions stay, and saved replies are not asked for twice."""
    chosen = chosen_sessions(study, plan)
    loop = _Loop(study, plan, choice or JudgeChoice(), options)
    endpoints = endpoints_for(Generation(plan.run, Mode.REWRITE), options).values()
    check_privacy(study, endpoints, any(session.confidential for session in chosen))
    # The baseline must meet the same judge as the arms, or a gain could be a change of judge.
    baseline = loop.judge(chosen)
    loop.stages.leave_out_earlier_work()
    sources = dict.fromkeys(plan.arms, baseline)
    for iteration in range(1, plan.iterations + 1):
        for arm in sources:
            if sources[arm]:
                sources[arm] = loop.rewrite(arm, iteration, sources[arm])
    return loop.stages.outcome
