"""A random walk from every button of the home screen: whatever is pressed, the app must not crash, or speak of
the command line.

The first seed shares the buttons out among the studies, and takes a few steps from each. `pytest --walks 10` adds
seeds that start from every button in every study, and go much further.
"""

import os
import random
import shutil
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner
from textual.widgets import Select, TextArea

from psiarena.cli import cli
from psiarena.language import _
from psiarena.tui.screens.base.acting import ActingScreen
from psiarena.tui.screens.base.dialogs import Choice
from psiarena.tui.screens.base.forms import Form
from psiarena.tui.screens.study.home import HomeScreen
from psiarena.tui.widgets.buttons import ButtonPane
from tests.colleagues import rating_after_each_read
from tests.commands import write
from tests.test_app_wording import FOR_THE_COMMAND_LINE
from tests.tui.driver import driving
from tests.workflows.importing.samples import HEADER, TALK

STUDIES = ["empty", "demo", "changing"]
FEW_STEPS = 2
MANY_STEPS = 20
SIZES = [(80, 24), (100, 30), (160, 48)]
KEYS = ["up", "down", "down", "end", "pagedown", "tab", "enter", "enter", "1", "2", "3"]
# None of these leads out of the test's folder.
TYPED = ["", "0", "1", "2", "Li", "Li, Wu", "a/b", "[/]", "来访者", "talks", "talks/1.txt", "ratings.csv", "out.csv"]
CHANGES = [
    "erase {run}/{number} --yes",
    "erase --run {run} --yes",
    "erase --rater Li --yes",
    "erase --rater demo-judge --yes",
    "import talks",
    "import-ratings ratings.csv",
    "rate {run}/{number} client_01 0 --rater Li",
    "sample --run {run} --size 2 --raters Li",
    "subjects {run}/{number} --set K7",
    "swap-speakers {run}/{number} --yes",
]


@pytest.fixture
def only_our_server(server, monkeypatch):
    """Whatever the walk does to the settings, no other address is looked up or connected to."""
    connect, look_up = socket.socket.connect, socket.getaddrinfo
    host, port = server.server_address

    def guarded_connect(self, address):
        if tuple(address[:2]) != (host, port):
            raise ConnectionRefusedError
        return connect(self, address)

    def guarded_look_up(name, *rest, **options):
        if name not in (host, host.encode()):
            raise socket.gaierror
        return look_up(name, *rest, **options)

    monkeypatch.setattr(socket.socket, "connect", guarded_connect)
    monkeypatch.setattr(socket, "getaddrinfo", guarded_look_up)


@pytest.fixture
def only_our_folder(tmp_path, monkeypatch):
    """The folders above the test's cannot be listed, so that no walk browses into them."""

    def guarded(list_folder):
        def list_unless_above(path="."):
            if not isinstance(path, int) and Path(path).resolve() in tmp_path.resolve().parents:
                raise PermissionError(13, "Permission denied")
            return list_folder(path)

        return list_unless_above

    monkeypatch.setattr(os, "scandir", guarded(os.scandir))
    monkeypatch.setattr(os, "listdir", guarded(os.listdir))


class Walker:
    def __init__(self, app, seed):
        self.app = app
        self.chance = random.Random(seed)
        self.trail = []

    def note(self, what):
        self.trail.append(f"{type(self.app.screen).__name__}: {what}")

    async def act(self, action):
        self.note(action.label)
        self.app.screen.call_later(self.app.screen.act, action.run)
        await self.app.settle()

    async def fill_in(self, form):
        for field in form.fields:
            control = form.controls[field.key]
            stays = "url" in field.key.lower() or field.key in os.environ
            if isinstance(control, Select):
                control.value = self.chance.choice(list(field.options) or [""])
            elif field.key == "turns":
                control.value = "1"
            elif not stays and (not field.value or self.chance.random() < 0.3):
                typed = self.chance.choice(list(field.suggestions or TYPED))
                setattr(control, "text" if isinstance(control, TextArea) else "value", typed)
        self.note(form.values)
        await self.app.press("ctrl+s")

    async def step(self):
        screen, draw = self.app.screen, self.chance.random()
        offers_addresses = isinstance(screen, Choice) and any("://" in label for label, _run in screen.options)
        if offers_addresses or not isinstance(screen, ActingScreen):
            await self.app.press("escape")
        elif isinstance(screen, Form):
            await (self.fill_in(screen) if draw < 0.85 else self.app.press("escape"))
        elif isinstance(screen, Choice) and screen.options and draw < 0.9:
            number = self.chance.randrange(min(9, len(screen.options)))
            self.note(screen.options[number][0])
            await self.app.press(str(number + 1))
        elif draw < 0.7:
            actions = [action for action in screen.all_actions() if action.keys not in ("ctrl+q", "ctrl+p")]
            own = [action for action in screen.actions() if action.button]
            await self.act(self.chance.choice(own if own and draw < 0.55 else actions))
        else:
            await self.fidget()

    async def fidget(self):
        draw = self.chance.random()
        if draw < 0.55:
            key = self.chance.choice(KEYS)
            self.note(key)
            await self.app.press(key)
        elif draw < 0.85:
            # Not on the last rows, where Quit is.
            place = self.chance.randrange(self.app.app.size.width), self.chance.randrange(self.app.app.size.height - 4)
            self.note(f"click {place}")
            await self.app.click_at(*place, times=self.chance.choice([1, 2]))
        else:
            size = self.chance.choice(SIZES)
            self.note(f"resize {size}")
            await self.app.pilot.resize_terminal(*size)

    async def change_the_study(self):
        """As another window would. A command may well be refused."""
        run = self.chance.choice(["demo-zh", "demo-en", "talks"])
        command = self.chance.choice(CHANGES).format(run=run, number=self.chance.randrange(3))
        self.note(f"$ {command}")
        CliRunner().invoke(cli, command.split(), catch_exceptions=False)
        if self.chance.random() < 0.5:
            await self.app.notice_changes()

    async def go_home(self):
        """There is always a way back."""
        for _attempt in range(2 * MANY_STEPS):
            if isinstance(self.app.screen, HomeScreen):
                return
            options = [label for label, _run in self.app.screen.options] if isinstance(self.app.screen, Choice) else []
            asks_to_discard = len(options) == 2 and self.app.app.screen_stack[-2].has_unsaved_text
            await self.app.press("2" if asks_to_discard or _("I have what I need") in options else "escape")
        raise AssertionError(f"no way home from:\n{self.app.text}")


def buttons_of(home):
    """The runs' table, and every button of the map and the menu."""
    return [None, *(place.action for pane in home.query(ButtonPane) for place in pane.places)]


@pytest.mark.parametrize("study", STUDIES)
async def test_no_screen_crashes(study, walk_seed, only_our_server, only_our_folder, built_demo, monkeypatch):
    monkeypatch.setattr("psiarena.workflows.demo.study.demo_path", lambda: shutil.copy(built_demo, Path("demo.db")))
    write("talks/1.txt", TALK)
    write("ratings.csv", HEADER + "talks/1,client_01,Wu,human,1\n")
    if study != "empty":
        shutil.copy(built_demo, "study.db")
    async with driving() as app:
        walker = Walker(app, f"{study} {walk_seed}")
        try:
            places = range(len(buttons_of(app.screen)))
            for place in places if walk_seed else places[STUDIES.index(study) :: len(STUDIES)]:
                if app.app.workspace.path.name != "study.db":
                    app.app.switch_study(Path("study.db"), "Li")
                    await app.settle()
                buttons = buttons_of(app.screen)
                button = buttons[place % len(buttons)]
                await (walker.act(button) if button else app.press("enter"))
                for _step in range(MANY_STEPS if walk_seed else FEW_STEPS):
                    if study == "changing" and walker.chance.random() < (0.1 if walk_seed else 0.4):
                        await walker.change_the_study()
                    await walker.step()
                    assert app.app.is_running
                    assert not FOR_THE_COMMAND_LINE.search(app.text), app.text
                await walker.go_home()
        finally:
            print(*walker.trail[-25:], sep="\n")


@pytest.mark.parametrize("label", ["Agreement", "Leaderboard", "Correct the judge", "Rounds and packs", "Adjudicate"])
async def test_a_screen_opens_while_colleagues_rate(demo, label):
    async with driving() as app:
        with rating_after_each_read() as colleagues:
            await app.menu(label)
            assert app.app.is_running
            assert not isinstance(app.screen, HomeScreen)
            assert not app.app._notifications
        assert colleagues


async def test_figures_say_so_if_the_study_changed_while_they_were_computed(demo):
    async with driving() as app:
        await app.menu("Agreement")
        with rating_after_each_read():
            await app.press("f5")
        assert "The study has changed" in app.text
        await app.press("f5")
        await app.notice_changes()
        assert "The study has changed" not in app.text
