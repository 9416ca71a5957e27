import krippendorff
import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from psiarena.calibration import Label, agreement
from psiarena.calibration.codes.agreement import nominal_agreement
from psiarena.calibration.codes.verdict import nominal_verdict
from psiarena.calibration.raters.labels import Because, Caveat
from psiarena.calibration.reasons import Caution, Reason
from tests.calibration.codes.simulation import WORLDS, World, codes, coverage, study

FOUR = (0.4, 0.3, 0.2, 0.1)


def with_gaps(seed):
    generator = np.random.default_rng(seed)
    humans, judge, _session = codes(World(shares=FOUR, sessions=120, clinicians=3), generator)
    humans[generator.random(humans.shape) < 0.25] = np.nan
    judge[:5] = np.nan
    return humans, judge, generator.uniform(0.2, 3, len(judge))


def rare_event(*, missed=4, found=8, false_alarms=1, sessions=150):
    rest = sessions - missed - found - false_alarms
    pairs = np.repeat([[1, 0], [1, 1], [0, 1], [0, 0]], [missed, found, false_alarms, rest], axis=0)
    return nominal_agreement(pairs[:, :1], pairs[:, 1], choices=2)


@pytest.mark.parametrize("weighted", [False, True])
def test_kappas_and_each_codes_figures_match_scikit_learn(weighted):
    humans, judge, weights = with_gaps(1)
    weights = weights if weighted else np.ones(len(judge))
    found = nominal_agreement(humans, judge, choices=4, weights=weights, resamples=0)

    rows, columns = np.nonzero(~np.isnan(humans) & ~np.isnan(judge)[:, None])
    pairs = (humans[rows, columns], judge[rows])
    kappa = metrics.cohen_kappa_score(*pairs, sample_weight=weights[rows])
    precision, recall, *_rest = metrics.precision_recall_fscore_support(
        *pairs, average=None, sample_weight=weights[rows]
    )
    assert found.judge_human.kappa.value == pytest.approx(kappa, abs=1e-12)
    assert [item.sensitivity.value for item in found.judge_human.by_choice] == pytest.approx(recall)
    assert [item.precision.value for item in found.judge_human.by_choice] == pytest.approx(precision)
    assert np.array_equal(found.judge_human.confusion, metrics.confusion_matrix(*pairs))
    for pair in found.human_human.pairs:
        both = ~np.isnan(humans[:, pair.a] + humans[:, pair.b])
        kappa = metrics.cohen_kappa_score(humans[both, pair.a], humans[both, pair.b], sample_weight=weights[both])
        assert (pair.n, pair.kappa) == (both.sum(), pytest.approx(kappa, abs=1e-12))


def test_alphas_match_the_krippendorff_package():
    humans, judge, _weights = with_gaps(2)
    found = nominal_agreement(humans, judge, choices=4, resamples=0)
    pairs = [humans.T.ravel(), np.tile(judge, 3)]
    assert found.human_human.alpha.value == pytest.approx(krippendorff.alpha(humans.T, level_of_measurement="nominal"))
    assert found.judge_human.alpha.value == pytest.approx(krippendorff.alpha(pairs, level_of_measurement="nominal"))


def test_ac1_by_hand_and_as_ac2_of_two_levels():
    # 145 of 150 agree, and 21 of the 300 codes are yes.
    chance = 2 * 0.07 * 0.93
    assert rare_event().judge_human.ac1.value == pytest.approx((145 / 150 - chance) / (1 - chance))
    humans = np.minimum(with_gaps(3)[0], 1)
    as_scores = agreement(humans, low=0, high=1, resamples=0).human_human
    as_codes = nominal_agreement(humans, choices=2, resamples=0).human_human
    assert (as_codes.ac1.value, as_codes.exact.value) == pytest.approx((as_scores.ac2.value, as_scores.exact.value))


def test_the_order_of_the_choices_changes_nothing():
    humans, judge, _weights = with_gaps(4)
    one, other = (nominal_agreement((humans + k) % 4, (judge + k) % 4, choices=4, resamples=0) for k in (0, 1))
    for name in ("alpha", "kappa", "ac1", "exact"):
        assert getattr(one.judge_human, name).value == pytest.approx(getattr(other.judge_human, name).value)


def test_a_rare_event_gets_its_misses_counted_and_jeffreys_interval():
    found = rare_event()
    yes = found.judge_human.by_choice[1]
    assert (yes.missed, yes.events, yes.false_alarms) == (4, 12, 1)
    assert (yes.sensitivity.value, yes.specificity.value, yes.precision.value) == pytest.approx(
        (8 / 12, 137 / 138, 8 / 9)
    )
    assert (yes.sensitivity.low, yes.sensitivity.high) == pytest.approx(stats.beta(8.5, 4.5).interval(0.95), abs=0.02)
    assert Caution.ONE_CODE in found.warnings


def test_no_miss_among_a_few_events_is_not_certainty():
    sensitivity = rare_event(missed=0).judge_human.by_choice[1].sensitivity
    assert (sensitivity.value, sensitivity.high) == (1, 1)
    assert sensitivity.low < 0.8


def test_what_is_undefined_says_why():
    found = rare_event(missed=0, found=0, false_alarms=0)
    yes = found.judge_human.by_choice[1]
    assert (yes.sensitivity.reason, yes.precision.reason) == (Reason.NO_EVENTS, Reason.NONE_FOUND)
    assert (found.judge_human.kappa.value, found.judge_human.kappa.reason) == (None, Reason.NO_CODE_VARIATION)
    assert found.human_human.alpha.reason == Reason.NO_SHARED_CODES
    assert nominal_agreement(np.zeros((0, 0)), choices=3).judge_human.alpha.reason == Reason.NO_JUDGE_CODES


def test_copies_of_a_subjects_utterances_do_not_narrow_the_interval():
    humans, judge, session = codes(World(shares=FOUR, sessions=200), np.random.default_rng(0))
    once = nominal_agreement(humans, judge, choices=4).judge_human.alpha
    copies = nominal_agreement(np.tile(humans, (9, 1)), np.tile(judge, 9), choices=4, sessions=np.tile(session, 9))
    alpha = copies.judge_human.alpha
    assert alpha.high - alpha.low == pytest.approx(once.high - once.low, rel=0.05)


def test_the_median_reference_is_the_commonest_code_and_leaves_ties_out():
    found = nominal_agreement([[0, 0, 2], [0, 1, 2], [2, 2, 2]], [0, 1, 1], choices=3, reference="median", resamples=0)
    assert found.judge_human.confusion == ((1, 0, 0), (0, 0, 0), (0, 1, 0))


@pytest.mark.parametrize("wrong", [{"judge": [0, 2]}, {"judge": [0, 0.5]}, {"weights": [1, 0]}, {"subjects": [1]}])
def test_bad_arrays_are_refused(wrong):
    with pytest.raises(ValueError, match="must"):
        nominal_agreement([[0], [1]], choices=2, **wrong)


def test_weighted_intervals_cover():
    """With 200 studies a rate is known to about 3 points. benchmarks/codes.py runs thousands, in every world."""
    rates = coverage(WORLDS["8% events, 200 of 1,000 sessions, 50 of them flagged"], 200, resamples=400)
    assert all(0.91 <= rate <= 0.99 for rate in rates.values()), rates


def test_weights_remove_the_bias_of_oversampling():
    world = WORLDS["5% events, 400 of 3,000 sessions, 100 flagged"]

    def mean_sensitivity(weighted):
        studies = [study(world, seed, resamples=0, weighted=weighted) for seed in range(60)]
        return np.mean([found.judge_human.by_choice[1].sensitivity.value for found in studies])

    assert mean_sensitivity(True) == pytest.approx(2 / 3, abs=0.04)
    assert mean_sensitivity(False) > 0.88


def test_whole_weights_on_scores_equal_repeated_sessions():
    humans, judge, _weights = with_gaps(5)
    times = np.arange(len(judge)) % 3 + 1
    weighted = agreement(humans, judge, low=0, high=3, weights=times, resamples=0)
    repeated = agreement(np.repeat(humans, times, axis=0), np.repeat(judge, times), low=0, high=3, resamples=0)
    for side in ("judge_human", "human_human"):
        for name in ("alpha", "kappa", "icc", "ac2", "exact", "mae"):
            one, other = (getattr(getattr(found, side), name).value for found in (weighted, repeated))
            assert one == pytest.approx(other, abs=0.005), (side, name)


@pytest.mark.parametrize(
    ("change", "label", "because"),
    [
        ({"judge_right": 0.85}, Label.can_stand_in, Because.LIKE_A_CLINICIAN),
        ({"judge_right": 0.4}, Label.do_not_trust, Because.WORSE),
        ({"judge_right": 0.4, "clinicians": 1}, Label.do_not_trust, Because.ONLY_FAIR),
        ({"clinician_right": 0.4}, Label.clinicians_disagree, Because.DISAGREE),
        ({"sessions": 8, "utterances": 500}, Label.too_few, Because.FEW),
        ({"sessions": 15, "judge_right": 0.85}, Label.too_few, Because.FEW),
    ],
)
def test_verdicts(change, label, because):
    found = nominal_verdict(study(World(**{"shares": FOUR, "sessions": 40, "utterances": 20} | change), 0))
    assert (found.label, found.because) == (label, because)
    assert bool(found.more_sessions) == (label == Label.too_few)
    assert (found.more_sessions or 0) <= 30


def test_verdicts_on_rare_events():
    assert nominal_verdict(rare_event(missed=12, found=0, false_alarms=0)).because == Because.CONSTANT_CODE
    assert nominal_verdict(rare_event(missed=0, found=5)).because == Because.RARE_CODES
    assert nominal_verdict(rare_event()).label == Label.too_few
    large = nominal_verdict(rare_event(missed=40, found=80, false_alarms=10, sessions=1500))
    assert (large.label, Caveat.OFTEN_MISSED in large.caveats) == (Label.can_stand_in, True)


def test_a_judge_that_skips_the_hard_utterances_is_not_trusted():
    humans, judge, session = codes(World(shares=FOUR, sessions=40, utterances=20), np.random.default_rng(0))
    skipped = judge != humans[:, 0]
    found = nominal_agreement(humans, np.where(skipped, np.nan, judge), choices=4, sessions=session, judge_na=skipped)
    assert nominal_verdict(found).because == Because.UNCODED
