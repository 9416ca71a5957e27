"""Locks beside the study, which say what a live process is working on. The system frees them when it dies."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from psiarena.errors import UserError
from psiarena.language import _
from psiarena.records import content_hash
from psiarena.store.study import Study


class Locked(UserError):
    """Another job holds the lock."""

    def __init__(self, run_name: str) -> None:
        super().__init__(
            _("Another job is already working on run “{run}”.", run=run_name), _("Wait for it, or stop it.")
        )


def _prefix(study: Study, run_name: str) -> str:
    """How the names of all of a run's locks begin."""
    return f".{study.path.resolve().name}.{content_hash([run_name])[:8]}."


def lock_path(study: Study, run_name: str, task: str) -> Path:
    return study.path.resolve().with_name(f"{_prefix(study, run_name)}{content_hash([task])[:8]}.lock")


@contextmanager
def _holding(study: Study, run_name: str, paths: Iterable[Path]) -> Iterator[None]:
    # Imported here because the app's home screen needs this module, and seldom a lock.
    from filelock import FileLock, Timeout

    with ExitStack() as held:
        for path in paths:
            try:
                held.enter_context(FileLock(path, timeout=0))
            except Timeout:
                raise Locked(run_name) from None
            except OSError as error:
                raise UserError(_("Nothing was saved to {path}.", path=study.path), f"{error.strerror}.") from None
        yield


def locked(study: Study, run_name: str, *tasks: str) -> AbstractContextManager[None]:
    return _holding(study, run_name, [lock_path(study, run_name, task) for task in tasks])


@contextmanager
def without_jobs(study: Study, run_names: Iterable[str]) -> Iterator[None]:
    """For changing what a job has already read, and would go on sending, scoring and writing to its folder."""
    folder = study.path.resolve().parent
    with ExitStack() as held:
        for name in set(run_names):
            paths = folder.glob(f"{glob.escape(_prefix(study, name))}*.lock")
            held.enter_context(_holding(study, name, list(paths)))
        yield
