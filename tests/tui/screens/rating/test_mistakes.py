"""One step off the expected path: interrupted typing, other windows, reopening, and putting things right."""

import shutil

import pytest

from psiarena.tui.screens.base.dialogs import Choice
from psiarena.tui.screens.rating.review import ReviewScreen
from tests.commands import exported_ratings, run, run_json
from tests.tui.driver import driving
from tests.tui.screens.rating import small_study

TO_REVIEW = ("enter", "enter")


@pytest.fixture(autouse=True)
def study():
    small_study.build()


def saved(rater="Li"):
    return [(row["session"], row["dimension"], row["score"], row["reason"]) for row in exported_ratings(rater=rater)]


async def test_a_click_while_the_reason_is_open_changes_that_score_and_keeps_the_words():
    async with driving() as app:
        await app.press(*TO_REVIEW)
        await app.click_text("alpha level 0")
        await app.press(*"cold")
        await app.click_text("alpha level 1", times=2)
        await app.click_text("OK")
        assert "beta level 0" in app.text
    assert saved() == [("clinic/0", "alpha", "1", "cold")]


async def test_a_reason_is_saved_as_it_is_typed_as_one_row_and_stays_with_its_session():
    async with driving() as app:
        await app.press(*TO_REVIEW, "1", *"第三轮")
        await app.paste(" and turn 99\nsecond line")
        assert saved() == [("clinic/0", "alpha", "1", "第三轮 and turn 99\nsecond line")]
        await app.click("Next session")
        await app.press("enter")
    assert saved() == [("clinic/0", "alpha", "1", "第三轮 and turn 99\nsecond line"), ("clinic/1", "alpha", "2", "")]
    assert exported_ratings(rater="Li")[0]["evidence"] == "3"
    assert "Rows in it: 12" in run("export history --output history.csv").stdout


async def test_a_pack_that_was_copied_in_the_middle_of_a_reason_merges_in_any_order():
    run("sample --size 1 --raters Li")
    run("pack --rater Li --output li.db")
    async with driving("li.db") as app:
        await app.press("1", *"half")
        shutil.copy("li.db", "early.db")
        await app.press(*" and whole", "enter")
    for pack in ("early.db", "li.db", "early.db"):
        run("merge", pack)
    assert [row[3] for row in saved()] == ["half and whole"]


async def test_text_that_cannot_be_saved_is_shown_and_traps_nobody():
    async with driving() as app:
        await app.press(*TO_REVIEW, "1")
        app.app.workspace.study.connection.execute("PRAGMA query_only = ON")
        await app.press(*"precious", "escape")
        assert "was not saved" in app.text
        assert "precious" in app.text
        await app.press("ctrl+q")
        assert app.app.return_code == 0


async def test_nothing_is_scored_while_the_transcript_has_the_screen():
    async with driving() as app:
        await app.press(*TO_REVIEW, "tab", "enter", "tab", "-", "tab", "3")
    assert saved() == []


async def test_a_skipped_session_stays_reserved_and_review_asks_first():
    run("sample --size 1 --raters Li --seed 3")
    async with driving() as app:
        await app.menu("Rate blind")
        skipped = int(app.text.partition("talk")[2][0])
        await app.press(">", "2", "enter", "escape")
        await app.click_text("clinic")
        await app.press(*["down"] * (1 if skipped != 1 else 0), "enter")
        await app.press("]" if skipped else "[")
        assert isinstance(app.screen, Choice)
        assert run_json("rounds")["progress"][0]["no_longer_blind"] == 0
        await app.choose("Give that up and see the judge")
    assert run_json("rounds")["progress"][0]["no_longer_blind"] == 1


async def test_reopening_brings_back_the_place_and_undo_takes_back_a_flag_and_then_a_score():
    run("sample --size 3 --raters Li")
    async with driving() as app:
        await app.menu("Rate blind")
        await app.press("]", "1", "right", "right", "!", "1", *"oops", "enter")
        await app.notice_changes()
    async with driving() as app:
        await app.menu("Rate blind")
        assert "session 2 of 3" in app.text
        assert app.screen.transcript.turn == 3
        await app.press("backspace")
        assert (run_json("flags"), len(saved())) == ([], 1)
        await app.press("backspace")
    assert saved() == []


async def test_a_stale_window_replaces_nothing_and_survives_an_erasure():
    async with driving() as app:
        await app.press(*TO_REVIEW)
        app.app.page.follow_study = lambda: None
        run("rate clinic/0 alpha 3 --rater Li --reason elsewhere")
        await app.press("1")
        assert "Another window" in app.text
        assert saved() == [("clinic/0", "alpha", "3", "elsewhere")]
        run("erase clinic/0 --yes")
        await app.press("2")
        assert "no longer in the study" in app.text
        assert not isinstance(app.screen, ReviewScreen)


@pytest.mark.parametrize("erased", ["clinic/0", "--rater Li"])
async def test_settling_a_flag_that_another_window_erased_says_so_and_keeps_the_words(erased):
    async with driving() as app:
        await app.press(*TO_REVIEW, "!", "1", "enter", "escape", "escape")
        await app.menu("Safety flags")
        await app.press("enter")
        run(f"erase {erased} --yes")
        await app.fill(reason="asked about it")
        assert "erased in another" in app.text
        assert app.screen.values["reason"] == "asked about it"


async def test_a_screen_shows_what_another_window_has_stored():
    async with driving() as app:
        await app.press(*TO_REVIEW)
        run("rate clinic/0 alpha 3 --rater Li --reason elsewhere")
        await app.notice_changes()
        assert "[You] 3 elsewhere" in app.text


async def test_a_dispute_is_settled_beside_its_anchors_and_can_be_read_and_changed():
    for name, score in (("Li", 0), ("Wang", 3)):
        run(f"rate clinic/0 alpha {score} --rater {name} --blind")
    async with driving() as app:
        await app.menu("Adjudicate")
        await app.choose("Show them")
        assert "One of these scores is your own" in app.text
        await app.press("1", *"first", "pagedown")
        assert "alpha level 3" in app.text
        await app.press("enter")
        assert "Settled by Li: 1 first" in app.text
        await app.click_text("alpha level 2")
        await app.press(*"second", "enter")
    (settled,) = run_json("adjudicate --rater Zhao --settled")
    assert (settled["decision"], settled["by"], settled["reason"]) == ("2", "Li", "second")
    assert run_json("adjudicate --rater Zhao") == []
    assert "your own" in run("adjudicate clinic/0 alpha 1 --rater Wang --reason third").stderr


@pytest.mark.parametrize("repeats", [0, 1])
async def test_comparing_with_the_judge_does_not_give_a_hidden_repeat_away(repeats):
    run(f"sample --size 2 --raters Li --seed 1 --repeats {repeats}")
    async with driving() as app:
        await app.menu("Rate blind")
        await app.press(*"111", "enter", "*")
        assert app.screen.options[1][0] == "See the judge"
        await app.choose("See the judge")
        assert isinstance(app.screen, ReviewScreen)


async def test_a_flag_withdrawn_in_the_study_stays_withdrawn_when_its_pack_is_merged_again():
    run("sample --size 1 --raters Li")
    run("pack --rater Li --output li.db")
    async with driving("li.db") as app:
        await app.press("!", "1", "enter")
    run("merge li.db")
    (flag,) = run_json("flags")
    assert "Only Li" in run("flags --rater Wang --withdraw", flag["id"], exits=1).stderr
    run("flags --rater Li --withdraw", flag["id"])
    run("merge li.db")
    assert run_json("flags") == []
