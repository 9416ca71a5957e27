import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from psiarena.calibration.correcting.means import MeanReason, corrected_mean, look_picked, paired_difference, run_mean
from psiarena.calibration.correcting.run_scores import RunScores
from psiarena.calibration.correcting.severity import Severity

NAN = np.nan


def synthetic(seed, rated, slope=0.8, noise=0.7):
    generator = np.random.RandomState(seed)  # its stream never changes, which the reference numbers need
    human = generator.randint(0, 5, 300).astype(float)
    judge = np.clip(np.round(2.5 + slope * (human - 2) + generator.normal(0, noise, 300)), 0, 4)
    return judge, np.where(np.arange(300) < rated, human, NAN)


def mean_of(judge, human, subjects=None, high=4, **options):
    subjects = np.arange(len(judge)) if subjects is None else subjects
    return corrected_mean(judge, human, low=0, high=high, subjects=subjects, **options)


def width(estimate):
    return estimate.high - estimate.low


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


# From ppi_mean_pointestimate of ppi-python 0.2.3. Lambda is clipped to 1 in the third, and to 0 in the fourth.
@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ((0, 40, 0.8, 0.7), 1.9705948364966561),
        ((1, 200, 0.8, 0.7), 1.9887439794104256),
        ((2, 25, 0.4, 0.1), 2.214545454545455),
        ((3, 60, -0.5, 0.5), 1.6666666666666667),
        ((4, 10, 0.3, 1.5), 1.3495839755806802),
    ],
)
def test_point_estimate_is_that_of_ppi_python(data, expected):
    result = mean_of(*synthetic(*data))
    assert result.corrected.value == pytest.approx(expected, abs=1e-12)
    assert (result.n_rated, result.n_unrated) == (data[1], 300 - data[1])


def test_a_good_but_lenient_judge_saves_ratings_and_is_flagged():
    result = mean_of(*synthetic(0, 60))
    assert width(result.corrected) < 0.8 * width(result.human_only)
    assert 30 < result.ratings_saved <= 240
    assert result.corrected.reason is None
    assert result.judge_only.reason == MeanReason.JUDGE_IS_OFF


def test_smooth_symmetric_scores_get_students_interval():
    scores = np.linspace(2.5, 3.5, 50)
    result = mean_of(scores, scores).human_only
    assert (result.low, result.high) == pytest.approx(stats.t.interval(0.95, 49, 3, stats.sem(scores)), abs=1e-3)


@pytest.mark.parametrize("passes", [0, 3, 50, 99, 100])
def test_a_pass_rate_gets_nearly_wilsons_interval(passes):
    passed = (np.arange(100) < passes).astype(float)
    result = mean_of(passed, passed, high=1).human_only
    wilson = stats.binomtest(passes, 100).proportion_ci(method="wilson")
    assert (result.low, result.high) == pytest.approx(tuple(wilson), abs=0.004)


def test_rare_low_scores_under_a_ceiling_are_covered():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        human = generator.choice([0, 3, 4], 500, p=[0.025, 0.025, 0.95]).astype(float)
        judge = np.where(generator.random(500) < 0.3, 4, human)
        human[100:] = NAN
        result = mean_of(judge, human)
        covered.append([covers(result.corrected, 3.875), covers(result.human_only, 3.875)])
    assert np.mean(covered, axis=0).min() >= 0.93


def test_probabilities_undo_a_draw_that_favours_low_scores():
    generator = np.random.default_rng(0)
    weighted = []
    unweighted = []
    for _ in range(200):
        human = generator.integers(0, 5, 300).astype(float)
        judge = np.clip(human + generator.integers(-2, 3, 300), 0, 4)
        chance = np.where(human < 2, 0.6, 0.15)
        human[generator.random(300) > chance] = NAN
        weighted.append(covers(mean_of(judge, human, probabilities=chance).corrected, 2))
        unweighted.append(covers(mean_of(judge, human).corrected, 2))
    assert np.mean(weighted) >= 0.92
    assert np.mean(unweighted) < 0.2


def test_copies_of_a_subjects_session_add_no_certainty():
    judge, human = synthetic(0, 60)
    once = mean_of(judge, human)
    copied = mean_of(judge.repeat(5), human.repeat(5), np.arange(300).repeat(5))
    assert width(copied.corrected) == pytest.approx(width(once.corrected), rel=0.01)
    assert width(copied.judge_only) == pytest.approx(width(once.judge_only))


@pytest.mark.parametrize(
    ("judge", "human"),
    [synthetic(0, 300), (np.full(300, 3.1), synthetic(0, 50)[1]), (np.full(300, NAN), synthetic(0, 50)[1])],
    ids=["all rated", "constant judge", "no judge"],
)
def test_where_the_judge_adds_nothing_the_clinicians_mean_stands(judge, human):
    result = mean_of(judge, human)
    assert result.corrected == result.human_only
    assert result.corrected.value == pytest.approx(np.nanmean(human))
    assert (result.judge_weight, result.ratings_saved) == (0, 0)


def test_without_ratings_only_the_judges_mean_is_given():
    result = mean_of([1, 2, 3], [NAN] * 3)
    assert result.judge_only.value == 2
    assert (result.corrected.value, result.corrected.reason) == (None, MeanReason.NO_RATINGS)


def test_a_rating_counts_even_where_the_judge_failed():
    judge, human = synthetic(0, 60)
    judge[:10] = NAN
    result = mean_of(judge, human)
    assert result.n_rated == 60
    assert result.human_only.value == pytest.approx(np.nanmean(human))
    assert result.judge_weight > 0


@pytest.mark.parametrize("score", [0, 3, 4])
def test_equal_ratings_still_leave_doubt(score):
    judge, human = synthetic(0, 40)
    result = mean_of(judge, human * 0 + score).corrected
    assert result.value == score
    assert width(result) > 0.3
    assert result.reason == MeanReason.NEARLY_ALL_EQUAL


def test_few_subjects_are_flagged_and_one_has_no_interval():
    judge, human = synthetic(0, 60)
    assert mean_of(judge, human, np.arange(300) // 5).corrected.reason == MeanReason.FEW_SUBJECTS
    alone = mean_of(judge, human, np.zeros(300)).corrected
    assert (alone.low, alone.reason) == (None, MeanReason.ONE_SUBJECT)


@pytest.mark.parametrize(
    ("judge", "chances", "message"),
    [
        ([1, 5], None, "outside the scale"),
        ([1], None, "each session"),
        ([1, 2], [0, 1], "probability"),
        ([1, 2], [NAN, 1], "probability"),
    ],
)
def test_bad_input_is_refused(judge, chances, message):
    with pytest.raises(ValueError, match=message):
        mean_of(judge, [1, NAN], ["a", "b"], probabilities=chances)


def test_pairing_removes_what_subjects_share():
    generator = np.random.default_rng(0)
    scores = generator.uniform(0.5, 3, 40)
    better = scores + generator.normal(0.3, 0.1, 40)
    names = np.arange(40)
    result = paired_difference(
        RunScores(better, better, names), RunScores(scores[::-1], scores[::-1], names[::-1]), low=0, high=4
    ).human_only
    assert (result.low, result.high) == pytest.approx(stats.ttest_rel(better, scores).confidence_interval(), abs=0.005)


def test_a_difference_uses_common_subjects_and_counts_each_once():
    first = RunScores([4, 4, 4, 2, 0], [NAN] * 5, ["a", "a", "a", "b", "c"])
    second = RunScores([3, 1, 4, 4, NAN], [3, NAN, NAN, NAN, NAN], ["a", "b", "d", "e", "c"])
    result = paired_difference(first, second, low=0, high=4)
    assert result.judge_only.value == pytest.approx(1)
    assert (result.n_subjects, result.only_in_first, result.only_in_second) == (2, 1, 2)
    assert result.corrected.reason == MeanReason.NO_RATINGS

    strangers = paired_difference(first, RunScores([1], [1], ["z"]), low=0, high=4)
    assert strangers.judge_only.reason == MeanReason.NO_COMMON_SUBJECTS


def test_runs_that_pass_the_same_subjects_may_still_differ():
    run = RunScores(np.arange(40) % 2, np.arange(40) % 2, np.arange(40))
    result = paired_difference(run, run, low=0, high=1).corrected
    assert result.value == 0
    assert result.high == pytest.approx(-result.low)
    assert 0.07 < result.high < 0.12  # Tango's interval reaches 0.088


def test_a_difference_is_covered_when_the_judge_flatters_one_run():
    generator = np.random.default_rng(0)
    results = []

    def run(truth, flattery):
        human = truth + generator.uniform(-0.5, 0.5, 100)
        judge = human + flattery + generator.uniform(-0.3, 0.3, 100)
        return RunScores(judge, np.where(generator.random(100) < 0.35, human, NAN), np.arange(100))

    for _ in range(200):
        ease = generator.uniform(1, 2.3, 100)
        results.append(paired_difference(run(ease + 0.2, 0.5), run(ease, 0), low=0, high=4))
    assert np.mean([covers(result.corrected, 0.2) for result in results]) >= 0.92
    assert not any(covers(result.judge_only, 0.2) for result in results)
    assert np.mean([width(result.corrected) / width(result.human_only) for result in results]) < 0.7


def test_a_clinicians_na_on_poor_sessions_does_not_pull_the_corrected_mean_down():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(100):
        quality = generator.uniform(0.5, 3.5, 500)
        rated = np.arange(500) < 100
        human = np.where(rated & (quality > 1.5), quality + generator.uniform(-0.5, 0.5, 500), NAN)
        run = RunScores(quality, human, np.arange(500), human_na=rated & np.isnan(human))
        covered.append(covers(run_mean(run, low=0, high=4).corrected, 2.5))
    assert np.mean(covered) >= 0.9


def test_the_severity_gap_of_two_clinicians_is_their_paired_t_interval():
    scores = np.random.default_rng(0).uniform(0, 4, (12, 2))
    gap = Severity(scores, np.zeros(12, int)).gap(np.array([1, 0]), np.array([0, 1]))
    interval = stats.ttest_rel(*scores.T).confidence_interval()
    assert (gap.value - gap.margin, gap.value + gap.margin) == pytest.approx(interval)


def test_clinicians_are_linked_through_others_but_not_by_two_sessions():
    first_with_third = [[3, NAN, 2]] * 6
    second_with_third = [[NAN, 1, 2]] * 6
    shares = np.array([1, 0]), np.array([0, 1])
    assert Severity(np.array(first_with_third + second_with_third), np.arange(12)).gap(*shares).value == pytest.approx(
        2
    )
    assert Severity(np.array([*first_with_third, [NAN, 1, NAN]]), np.arange(7)).gap(*shares) is None
    assert Severity(np.array([[3.0, 1], [2, 1]]), np.arange(2)).gap(*shares) is None


def test_a_difference_is_covered_when_one_runs_clinician_is_severe():
    generator = np.random.default_rng(0)
    covered = []
    for _ in range(150):
        # Sixty sessions of each run, and then eight of another that both clinicians rate.
        quality = generator.uniform(1.5, 3, (128, 1))
        scores = quality + np.array([0, -0.5]) + generator.uniform(-0.9, 0.9, (128, 2))
        scores[:60, 1] = scores[60:120, 0] = NAN
        first, second = (
            RunScores(quality[rows, 0], np.nanmean(scores[rows], axis=1), np.arange(60), by_clinician=scores[rows])
            for rows in (slice(60), slice(60, 120))
        )
        severity = Severity(scores, np.arange(128) // 60)
        covered.append(covers(paired_difference(first, second, low=0, high=4, severity=severity).corrected, 0))
    assert np.mean(covered) >= 0.92


def test_the_lowest_sessions_look_picked_and_random_ones_seldom_do():
    generator = np.random.default_rng(0)
    names = np.arange(100).astype(str)
    run = RunScores(np.sort(generator.normal(2, 0.5, 100)), np.full(100, NAN), names)
    assert [look_picked(run, names[part]) for part in (slice(30), slice(70, 100), slice(99))] == [True, True, False]
    assert np.mean([look_picked(run, generator.choice(names, 30, replace=False)) for _ in range(400)]) < 0.08


scores = st.sampled_from([NAN, 0, 0.1, 2, 3, 4])
runs = st.lists(st.tuples(scores, scores, st.integers(0, 7), st.sampled_from([0.01, 0.5, 1])), max_size=25).map(
    lambda rows: RunScores(*np.reshape(rows, (-1, 4)).T)
)


@pytest.mark.filterwarnings("error", "ignore:It looks like `register_random`")
@given(runs, runs)
def test_any_runs_give_ordered_figures_within_the_scale_or_a_reason(first, second):
    alone = mean_of(first.judge, first.human, first.subjects, probabilities=first.probabilities)
    for result, lowest in ((alone, 0), (paired_difference(first, second, low=0, high=4), -4)):
        json.dumps(asdict(result), allow_nan=False)
        for estimate in (result.judge_only, result.human_only, result.corrected):
            if estimate.low is None:
                assert estimate.reason
            else:
                assert lowest <= estimate.low <= estimate.value
            assert estimate.high is None or estimate.value <= estimate.high <= 4
