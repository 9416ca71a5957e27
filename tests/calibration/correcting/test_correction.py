import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.correction import PANELS, corrected, load_all
from benchmarks.verdicts import simulate
from psiarena.calibration import Label
from psiarena.calibration.correcting.correction import CorrectionReason, correct
from psiarena.calibration.correcting.map_selection import Goal
from psiarena.calibration.correcting.score_map import ScoreMap, apply_maps
from tests.shared_data import SHARED, needs_shared

NAN = np.nan
LEVELS = np.arange(100.0) % 5


def fit(judge, human, subjects=None, goal=Goal.ERROR, **options):
    judge, human = np.column_stack([judge]), np.column_stack([human])
    subjects = np.arange(len(judge)) if subjects is None else subjects
    return correct(judge, human, scales=[(0, 4)] * judge.shape[1], subjects=subjects, goal=goal, **options)


def noise(size, seed=0):
    return np.random.default_rng(seed).uniform(-0.4, 0.4, size)


def two_dimensions():
    """Clinicians' scores on the first follow the judge's second, which is sometimes missing. 80 of 100 are rated."""
    judge = np.column_stack([np.arange(100.0) // 5 % 5, LEVELS])
    human = np.column_stack([1 + LEVELS / 2 + noise(100), np.full(100, NAN)])
    human[80:] = NAN
    judge[[3, 90], 1] = NAN
    judge[[4, 91], 0] = NAN
    return judge, human


def test_a_judge_that_is_right_on_average_is_left_alone():
    result = fit(LEVELS, np.clip(LEVELS + np.tile([0.2, -0.2], 50) * (LEVELS % 4 > 0), 0, 4))
    dimension = result.dimensions[0]
    assert (dimension.method, dimension.reason) == ("identity", None)
    assert dimension.rmse_corrected == dimension.rmse_raw
    assert np.ravel(result.scores).tolist() == LEVELS.tolist()


def test_a_lenient_judge_is_shifted_and_finds_the_low_scores():
    human = LEVELS % 4
    dimension = fit(human + 1, human).dimensions[0]
    assert apply_maps([dimension.map], [[4], [1]]).ravel() == pytest.approx([3, 0])
    assert (dimension.rmse_raw, dimension.rmse_corrected) == pytest.approx((1, 0))
    assert dimension.rmse_constant == pytest.approx(human.std(), rel=0.03)
    assert (dimension.n_low, dimension.low_recall_raw.value, dimension.low_recall_corrected.value) == (60, 2 / 3, 1)
    assert dimension.icc_raw.value < 0.8
    assert dimension.icc_corrected.value == pytest.approx(1)
    assert dimension.beats_constant


def test_on_a_reversed_dimension_the_high_scores_are_the_ones_to_find():
    dimension = fit(LEVELS % 4, LEVELS % 4 + 1, reverse=[True]).dimensions[0]
    assert (dimension.n_low, dimension.low_recall_raw.value, dimension.low_recall_corrected.value) == (40, 0.5, 1)


def test_a_bent_scale_is_straightened_and_an_unseen_low_score_stays_low():
    judge = 2 + LEVELS % 3
    dimension = fit(judge, np.where(judge == 4, 4, 2.5)).dimensions[0]
    assert dimension.method == "isotonic"
    assert apply_maps([dimension.map], [[4], [3], [2], [0]]).ravel() == pytest.approx([4, 2.5, 2.5, 0.5])


def test_ridge_borrows_other_dimensions_and_scores_every_judged_session():
    judge, human = two_dimensions()
    calls = []
    result = fit(judge, human, progress=lambda *done: calls.append(done))
    learned, unrated = result.dimensions
    assert (learned.method, learned.n) == ("ridge", 79)
    assert learned.rmse_corrected < 0.3
    assert (unrated.method, unrated.rmse_raw, unrated.reason) == ("identity", None, CorrectionReason.NOT_RATED)
    scores = np.array(result.scores, dtype=float)
    assert (np.isnan(scores) == np.isnan(judge)).all()
    assert learned.rmse_corrected == pytest.approx(np.sqrt(np.nanmean((scores - human)[:, 0] ** 2)))
    assert calls == [(1, 2), (2, 2)]


def test_stored_maps_give_the_scores_of_subjects_not_learned_from():
    judge, human = two_dimensions()
    result = fit(judge, human)
    stored = json.loads(json.dumps(asdict(result), allow_nan=False))
    maps = [ScoreMap(**dimension["map"]) for dimension in stored["dimensions"]]
    np.testing.assert_allclose(apply_maps(maps, judge[80:]), np.array(result.scores[80:], dtype=float))
    with pytest.raises(ValueError, match="one map for each"):
        apply_maps(maps, judge[:, :1])


def test_a_subjects_ratings_never_reach_its_own_scores():
    judge, human = two_dimensions()
    subjects = np.arange(100) % 20  # each has four rated sessions and an unrated one
    before = np.array(fit(judge, human, subjects).scores)[:, 0]
    human[(subjects == 7) & ~np.isnan(human[:, 0]), 0] = 0
    after = np.array(fit(judge, human, subjects).scores)[:, 0]
    assert (before == after)[subjects == 7].all()
    assert (before != after).sum() > 50


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_ratings_show_no_gain_over_the_constant(seed):
    dimension = fit(LEVELS, np.random.default_rng(seed).permutation(LEVELS), seed=seed).dimensions[0]
    assert dimension.rmse_corrected < dimension.rmse_raw
    assert not dimension.beats_constant


def test_many_sessions_of_few_subjects_are_not_enough():
    result = fit(LEVELS % 4 + 1, LEVELS % 4, np.arange(100) % 9)
    dimension = result.dimensions[0]
    assert (dimension.method, dimension.reason) == ("identity", CorrectionReason.TOO_FEW_SUBJECTS)
    assert (dimension.rmse_corrected, dimension.rmse_constant, dimension.beats_constant) == (1, None, False)


def test_a_score_off_the_scale_is_refused():
    with pytest.raises(ValueError, match="outside the scale"):
        fit(LEVELS + 1, LEVELS)


@pytest.mark.filterwarnings("error", "ignore:It looks like `register_random`")
@settings(max_examples=15)
@given(
    st.sampled_from(Goal),
    st.integers(1, 3),
    st.sampled_from([0, 1, 10, 40]),
    st.lists(st.sampled_from([NAN, 0, 3, 4]), min_size=1, max_size=4),
)
def test_any_table_gives_scores_within_the_scale_and_no_nan(goal, members, sessions, values):
    judge, human = np.random.default_rng(0).choice(values, (2, sessions, 2, members))
    result = correct(judge, human, scales=[(0, 4)] * 2, subjects=np.arange(sessions), goal=goal)
    json.dumps(asdict(result), allow_nan=False)
    scores = np.array(result.scores, dtype=float).reshape(sessions, 2)
    assert (((scores >= 0) & (scores <= 4)) == ~np.isnan(judge).all(axis=2)).all()


def test_the_goal_of_agreement_keeps_a_clinicians_spread_and_the_other_shrinks_it():
    study = simulate(np.random.default_rng(0), 0.65, 300, "offset")
    matched = corrected(study).judge
    assert (matched.mean(), matched.std()) == pytest.approx((study.humans.mean(), study.humans.std()), abs=0.03)
    assert corrected(study, Goal.ERROR).judge.std() < 0.7 * study.humans.std()


def test_a_corrected_offset_passes_like_an_equal_judge_and_a_useless_judge_never():
    generator = np.random.default_rng(0)
    offset = [corrected(simulate(generator, 0.9, 100, "offset")).verdict().label for _ in range(12)]
    useless = [corrected(simulate(generator, 0.9, 100, "useless")).verdict().label for _ in range(6)]
    assert offset.count(Label.can_stand_in) >= 9
    assert Label.needs_correction not in offset
    assert Label.can_stand_in not in useless


def test_a_correction_that_can_only_add_noise_shows_no_gain_on_average():
    generator = np.random.default_rng(0)
    judge = generator.uniform(1, 3, (20, 60))
    results = fit(judge, judge + generator.uniform(-1, 1, judge.shape), goal=Goal.AGREEMENT).dimensions
    assert np.mean([result.rmse_corrected - result.rmse_raw for result in results]) > 0


def test_finding_the_low_scores_by_calling_everything_low_is_shown_up():
    dimension = fit(np.zeros(100), LEVELS, goal=Goal.AGREEMENT).dimensions[0]
    assert (dimension.low_recall_raw.value, dimension.low_precision_raw.value) == (1, 0.4)
    assert not dimension.follows_clinicians


@pytest.mark.parametrize("knows_sessions", [False, True])
def test_a_judge_that_only_tells_runs_apart_is_named_as_such(knows_sessions):
    runs = np.repeat([1.0, 3.0], 50)
    human = runs + 2 * noise(100)
    dimension = fit(human if knows_sessions else runs, human, runs=runs).dimensions[0]
    assert (dimension.beats_constant, dimension.only_tells_runs_apart) == (True, not knows_sessions)


@pytest.mark.parametrize("goal", Goal)
def test_a_panel_leans_on_its_good_members_and_allows_for_one_that_is_missing(goal):
    human = 1 + LEVELS / 2
    members = [human + 0.5 + noise(100, 1), human - 0.5 + noise(100, 2), 2 + 5 * noise(100, 3)]
    panel = np.stack(members, axis=-1)[:, None]
    (dimension,) = correct(panel, human[:, None], scales=[(0, 4)], subjects=np.arange(100), goal=goal).dimensions
    assert dimension.rmse_corrected < fit(members[0], human, goal=goal).dimensions[0].rmse_corrected
    assert dimension.map.weights[2] < 0.05
    assert apply_maps([dimension.map], [[[2.5, NAN, 2]], [[NAN, 1.5, 2]]]).ravel() == pytest.approx([2, 2], abs=0.1)


@needs_shared
def test_the_error_of_a_judge_and_of_a_panel_on_public_ratings():
    names, judges, humans, subjects = load_all(SHARED / "ratings/lend_an_ear/ratings.csv", PANELS["lend_an_ear"])
    for scores, most in ((judges[:, :, 0], 0.61), (judges, 0.56)):
        results = correct(scores, humans, scales=[(1, 5)] * len(names), subjects=subjects, goal=Goal.ERROR).dimensions
        assert np.mean([result.rmse_corrected for result in results]) <= most
