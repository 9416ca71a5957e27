"""What every screen shares: the study, who is looking at it, and their preferences."""

import json
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from psiarena import config
from psiarena.errors import UserError
from psiarena.language import _
from psiarena.records import Rater
from psiarena.store.study import Study, open_study
from psiarena.workflows.rating import overview, review
from psiarena.workflows.shared import blindness
from psiarena.workflows.shared.pack_file import pack_rater


class Preferences:
    """The language, theme and last name used. Losing them costs nothing, so no fault here is reported."""

    def __init__(self) -> None:
        self._path = config.home() / "preferences.json"
        self._values: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError):
            self._values = dict(json.loads(self._path.read_text("utf-8")))

    def get(self, key: str) -> str:
        return str(self._values.get(key, ""))

    def set(self, key: str, value: str) -> None:
        self._values[key] = value
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.write_text(json.dumps(self._values), "utf-8")


class Workspace:
    def __init__(self, path: Path, rater_name: str | None = None) -> None:
        self.path = path
        self.preferences = Preferences()
        self._study = open_study(path) if path.exists() else None
        self.pack_owner = pack_rater(self._study) if self._study else None
        self.rater_name = (rater_name or "").strip() or self.pack_owner
        self._viewer: Rater | None = None
        self._data_version: int | None = None
        if self._study and self.rater_name and (self.pack_owner or review.known_rater(self._study, self.rater_name)):
            self.sign_in(self.rater_name)

    @property
    def has_study(self) -> bool:
        return self.path.exists()

    @property
    def study(self) -> Study:
        """The app's own connection. The first use creates the file, so ask `has_study` before merely looking."""
        if self._study is None:
            self._study = open_study(self.path, create=True)
        return self._study

    def snapshot(self) -> AbstractContextManager[None]:
        """Keeps what a job or another window writes from showing up halfway through a screen's reads."""
        return self._study.snapshot() if self._study else nullcontext()

    def data_version(self) -> int | None:
        """It changes when a job, a command or another window has written to the study."""
        if not self.has_study or (self._study is None and not self.path.stat().st_size):
            return None
        version = overview.data_version(self.study)
        if version != self._data_version:
            self._data_version = version
            # The viewer may have been erased, and would then be signed in afresh.
            self._viewer = review.known_rater(self.study, self.rater_name or "")
        return version

    def sign_in(self, name: str) -> Rater:
        self._viewer = review.sign_in(self.study, name)
        self.rater_name = self._viewer.name
        return self._viewer

    @property
    def viewer(self) -> Rater:
        """Who is looking. The menu asks for a name before it opens a screen that needs one."""
        if not self.rater_name:
            raise UserError(_("Give your name first."))
        return self._viewer or self.sign_in(self.rater_name)

    @property
    def known_viewer(self) -> Rater | None:
        """The viewer, if they are in the study already. Asking writes nothing."""
        return self._viewer

    @property
    def hidden(self) -> frozenset[int]:
        """The sessions that the viewer has yet to rate blind."""
        return blindness.still_blind(self.study, self.viewer)

    def close(self) -> None:
        if self._study:
            self._study.close()
            self._study = None
