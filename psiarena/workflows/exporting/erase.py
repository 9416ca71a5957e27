"""Removing a run, a session, a subject or a rater for good, from the study and from the backups that it made."""

from collections.abc import Collection, Sequence

from psiarena.errors import UserError
from psiarena.records import Rater, Run, Session
from psiarena.store import about, erasure, privacy_events, runs, sessions
from psiarena.store.privacy_events import Erasure
from psiarena.store.rating import matched_sets, rounds
from psiarena.store.study import Study, open_study
from psiarena.workflows.exporting.erase_plan import (
    Target,
    backups_before_upgrade,
    locate_backup,
    names_in_paths,
    plan_erasure,
    raters_with_versions,
    recorded_backups,
    runs_of,
    runs_that_go,
)
from psiarena.workflows.exporting.summary import EraseOutcome, ErasePlan, Fault, Problem
from psiarena.workflows.jobs.locks import without_jobs
from psiarena.workflows.shared.erasure_codes import (
    Identifier,
    bare_identifiers,
    rater_identifiers,
    session_identifiers,
    subject_identifiers,
)


def _traits_of(study: Study, erased_sessions: Sequence[Session], erased_raters: Sequence[Rater]) -> list[Identifier]:
    """All by which a later import could know these again."""
    folders = {run.id: runs.folders(study, run) for run in runs_of(study, erased_sessions)}
    identifiers = []
    for rater in erased_raters:
        identifiers += rater_identifiers(rater.name)
    for session in erased_sessions:
        identifiers += session_identifiers(session.name, sessions.utterances(study, session.id), folders[session.run])
        identifiers += bare_identifiers(session.bare_name) + subject_identifiers(session.run_name, session.subject)
    return identifiers


def _record_erasure(study: Study, identifiers: Sequence[Identifier], assignment_uids: Sequence[int]) -> None:
    """So that an old file or pack does not bring back what was erased."""
    code = about.coder(study)
    codes = sorted({code(*identifier) for identifier in identifiers})
    privacy_events.record(study, Erasure(assignments=assignment_uids, codes=codes))


def _assignment_uids(study: Study, session_ids: set[int], rater_ids: set[int]) -> list[int]:
    to_rate = [task.uid for task in rounds.assignments(study) if task.session in session_ids or task.rater in rater_ids]
    return to_rate + matched_sets.erased_with(study, session_ids, rater_ids)


def _delete(
    study: Study, erased_runs: Sequence[Run], erased_sessions: Sequence[Session], erased_raters: Sequence[Rater]
) -> None:
    """Also removes the rounds that this leaves with no session, and takes all the names out of what stays."""
    session_ids = {session.id for session in erased_sessions}
    for drawn_round in rounds.all_rounds(study):
        drawn = rounds.drawn(study, drawn_round.id).keys()
        if drawn and drawn <= session_ids:
            rounds.remove(study, drawn_round.id)
    erasure.delete_raters(study, {rater.id for rater in erased_raters})
    erasure.delete_sessions(study, session_ids)
    erasure.delete_runs(study, {run.id for run in erased_runs})

    names = {session.name for session in erased_sessions}
    names.update(run.name for run in erased_runs)
    names.update(rater.name for rater in erased_raters)
    erasure.forget_names(study, names)


def _carry_out(study: Study, plan: ErasePlan, kept_backups: Collection[str] = ()) -> None:
    """In the study or a backup of it, where sessions have the same uids, and runs and raters the same names."""
    uids = {session.uid for session in plan.sessions}
    planned_runs = {(run.id, run.name) for run in plan.runs}
    with study.transaction():
        planned_ids = [session.id for session in sessions.everything(study) if session.uid in uids]
        erased_sessions = sessions.with_derived(study, planned_ids)
        # A run that never got a session is known by its id and name alone.
        with_sessions = {session.run for session in sessions.everything(study)}
        empty_runs = [
            run for run in runs.all_runs(study) if (run.id, run.name) in planned_runs and run.id not in with_sessions
        ]
        erased_runs = runs_that_go(study, erased_sessions, empty_runs)
        erased_raters = raters_with_versions(study, {rater.name for rater in plan.raters})
        identifiers = _traits_of(study, erased_sessions, erased_raters) if plan.bars_import else []
        assignment_uids = _assignment_uids(
            study, {session.id for session in erased_sessions}, {rater.id for rater in erased_raters}
        )
        erasure.forget_in_paths(study, names_in_paths(study, erased_runs, erased_sessions, erased_raters), kept_backups)
        _delete(study, erased_runs, erased_sessions, erased_raters)
        _record_erasure(study, identifiers, assignment_uids)


def remove_traces(study: Study) -> list[Fault]:
    """Clears what deleting leaves in the file, its log and its backups from before an upgrade."""
    faults = []
    for backup in backups_before_upgrade(study.path):
        try:
            backup.unlink()
        except OSError as error:
            faults.append(Fault(Problem.OLD_BACKUP_NOT_DELETED, backup, cause=error.strerror))
    if not erasure.purge(study):
        faults.append(Fault(Problem.TRACES_MAY_REMAIN, study.path))
    return faults


def _erase_everywhere(study: Study, plan: ErasePlan) -> list[Fault]:
    """Backups come first: while the study still has the target, an erasure that was cut short can be repeated."""
    faults = []
    for path in plan.backups.found:
        try:
            with open_study(path) as backup:
                _carry_out(backup, plan)
                faults += remove_traces(backup)
        except UserError as error:
            faults.append(Fault(Problem.BACKUP_NOT_ERASED, path, cause=str(error)))
    # A backup that still holds what was erased must stay within reach, whatever its path says.
    not_erased = {fault.path for fault in faults if fault.problem == Problem.BACKUP_NOT_ERASED}
    kept = [recorded for recorded in recorded_backups(study) if locate_backup(study, recorded) in not_erased]
    _carry_out(study, plan, kept)
    return faults + remove_traces(study)


def erase(study: Study, target: Target, name: str) -> EraseOutcome:
    plan = plan_erasure(study, target, name)
    # A job on any run may be using a judge, or a clinician's reasons.
    affected = runs.all_runs(study) if plan.raters else [*plan.runs, *runs_of(study, plan.sessions)]
    with without_jobs(study, [run.name for run in affected]):
        return EraseOutcome(plan, _erase_everywhere(study, plan))
