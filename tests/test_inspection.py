from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import scipy.signal
from lines import LIMITS, measured
from numpy.testing import assert_allclose

import railfault as rf
from railfault import CatenaryLimits, CatenaryRun, LimitRule, find_defects, inspect_run

POSITION = np.arange(4000) * 0.25
NOISE = np.random.default_rng(0).normal(size=4000)
HEIGHT = CatenaryLimits(height=(5180, 5420))


def kinds(defects):
    return [(d.start, d.end, d.detail) for d in defects]


@pytest.mark.parametrize("first", [0, 80_000])
def test_frozen_sensors_are_not_measured(line, catenary_model, first):
    X = line.X.copy()
    X[first:] = [5300.5, 121, 0.3]
    curves = dict(zip(("height", "force", "gradient"), X.T, strict=True))
    for found in (
        find_defects(line.position, line.limits, **curves),
        catenary_model.defects(X, line.position),
    ):
        assert sorted(kinds(d for d in found if d.end >= first / 4)) == [
            (first / 4, line.position[-1], f"frozen {name}") for name in sorted(curves)
        ]


def test_a_short_freeze_shows_in_a_noisy_sensor_but_a_contact_loss_is_a_defect():
    force = 120 + 5 * NOISE
    force[400:480], force[2000:2100] = 118, 0
    found = find_defects(POSITION, CatenaryLimits(force=(40, 200)), force=force)
    assert kinds(found) == [(100, 119.75, "frozen force"), (500, 524.75, "low")]


def test_level_spans_and_new_wire_are_not_frozen():
    height = np.interp(POSITION, [0, 300, 360, 1000], [5200, 5300, 5300, 5400])
    limits = CatenaryLimits(height=(5180, 5420), gradient=2, thickness=9)
    curves = {"gradient": np.gradient(height, POSITION).round(2), "thickness": np.full(4000, 12)}
    assert find_defects(POSITION, limits, height=height, **curves) == []


def test_impossible_readings_give_no_defect_of_any_quantity():
    height = 5300 + 3 * NOISE
    height[390:411], height[2100] = 0, -9999
    limits = CatenaryLimits(height=(5180, 5420), gradient=2, step=40)
    found = find_defects(POSITION, limits, height=height, supports=np.arange(0, 1001, 50))
    assert {d.quantity for d in found} == {"not measured"}
    assert (97.5, 102.5, "impossible height") in kinds(found)
    deviation = find_defects([0, 1], CatenaryLimits(height=(-50, 50)), height=[0, 70])
    assert kinds(deviation) == [(1, 1, "high")]


@pytest.mark.parametrize("wrong", [0, 4000])
def test_one_wrong_reading_in_training_moves_no_limit(line, wrong):
    keep = line.clean[:, 0] > 5200
    X, y = line.X[keep], line.y[keep]
    X[np.flatnonzero(y == "F1")[500], 0] = wrong
    run = np.column_stack([5300 + 3 * NOISE, 120 + 5 * NOISE, 0.1 * NOISE])
    run[400:600, 0] -= 250
    assert kinds(rf.CatenaryClassifier().fit(X, y).defects(run, POSITION)) == [(100, 149.75, "low")]


@pytest.mark.parametrize("source", ["paper", "raw", "v1/catenary-paper", "v1/catenary-raw"])
def test_every_kind_of_model_lists_a_wire_far_too_low(source):
    data = rf.datasets.make_catenary_blocks(rng=0)
    if "/" in source:
        model = rf.load(Path(__file__).parent / "saved" / f"{source}.model")
    else:
        model = rf.CatenaryClassifier(features=source, random_state=0).fit(data.X, data.y)
    X = data.X[:300].copy()
    X[100:200, 0] -= 500
    found = [d for d in model.defects(X, data.position[:300]) if d.detail == "low"]
    assert any(d.quantity == "height" and d.start <= 26 and d.end >= 49 for d in found)


@pytest.mark.parametrize("back", [slice(None), slice(None, None, -1)])
def test_each_pass_over_the_same_chainage_has_its_own_gradients(back):
    one = POSITION[:401]
    position = np.r_[one, one[back]]
    height = np.r_[5100 + 4 * one, np.full(401, 5300)] + NOISE[:802]
    for supports in ([0, 50, 100], np.r_[[0, 50, 100], [0, 40, 100][back]]):
        found = find_defects(position, CatenaryLimits(gradient=2), height=height, supports=supports)
        (steep,) = [d for d in found if d.end - d.start > 1]
        assert (steep.start, steep.end, round(steep.worst)) == (0, 100, 4)


@pytest.mark.parametrize("digits", [1, 3])
def test_a_run_sampled_in_time_has_only_its_true_jump(digits):
    position = np.cumsum(np.interp(np.arange(4000), [0, 1500, 1700, 4000], [0.1, 0, 0, 0.9]))
    position[3000:] += 20
    force = 120 + 5 * NOISE
    found = find_defects(position.round(digits), CatenaryLimits(force=(40, 200)), force=force)
    assert [(round(d.end - d.start), d.detail) for d in found] == [(21, "position jump")]


def test_force_on_alternate_rows_has_no_dropouts(line, catenary_model):
    X = line.X.copy()
    X[1::2, 1] = X[1000:1100, 1] = np.nan
    for found in (
        find_defects(line.position, line.limits, force=X[:, 1]),
        catenary_model.defects(X, line.position),
    ):
        assert kinds(d for d in found if d.worst is None) == [(249.75, 274.75, "no force")]
        assert max(d.worst for d in found if d.quantity == "force") == np.nanmax(X[:, 1])


def test_steps_wear_hard_points_and_the_second_wire():
    height, second = 5300 + NOISE, np.full(4000, np.nan)
    height[1000:] -= 60
    second[2000:2010] = 5100
    thickness, acceleration = 11 + NOISE / 50, 10 * NOISE
    thickness[3000], acceleration[3500] = 8, -700
    limits = CatenaryLimits(height=(5180, 5420), step=40, thickness=9, acceleration=490)
    found = find_defects(
        POSITION,
        limits,
        height=height,
        height_2=second,
        thickness=thickness,
        acceleration=acceleration,
    )
    assert [(d.start, d.quantity, round(d.worst, -1), d.wire) for d in found] == [
        (250, "step", -60, 1),
        (500, "height", 5100, 2),
        (750, "thickness", 10, 1),
        (875, "acceleration", -700, 1),
    ]


@pytest.mark.parametrize("speed", [None, 288])
def test_span_statistics_match_a_butterworth_filter(speed):
    force = 120 + 20 * NOISE
    run = CatenaryRun(POSITION, supports=np.arange(0, 1000, 60), speed=speed, force=force)
    found = inspect_run(run, CatenaryLimits(force_3sigma=(70, 300), force_mean=(100, 140)))
    if speed:
        force = (
            scipy.signal.sosfilt(scipy.signal.butter(6, 20, fs=320, output="sos"), force - 120)
            + 120
        )
    spans = force[:3840].reshape(16, 240)
    statistics = found.force_statistics
    assert_allclose(statistics.mean, spans.mean(axis=1), atol=1.5)
    assert statistics.sigma.mean() == pytest.approx(spans.std(axis=1).mean(), rel=0.03)
    worst = [d.worst for d in found.defects if d.worst is not None]
    assert worst == ([] if speed else [statistics.low.min()])


def test_supports_are_the_sharp_turns_of_the_stagger():
    masts = np.cumsum(np.random.default_rng(1).uniform(45, 65, 17))
    phase = np.interp(POSITION, masts, np.arange(17))
    zigzag = np.interp(phase, np.arange(17), 200 * (-1) ** np.arange(17))
    in_a_curve = 250 - 1200 * (phase % 1) * (1 - phase % 1)
    for stagger in (zigzag, in_a_curve):
        found = inspect_run(
            CatenaryRun(POSITION, stagger=stagger + 3 * NOISE), CatenaryLimits(stagger=400)
        )
        inner = found.supports[(found.supports > masts[0] + 5) & (found.supports < masts[-1] - 5)]
        assert_allclose(inner, masts[1:-1], atol=1)


def test_limits_by_grade_place_and_speed():
    rules = [
        LimitRule(HEIGHT, grade="2"),
        LimitRule(CatenaryLimits(height=(5100, 5500)), grade="1"),
        LimitRule(
            CatenaryLimits(height=(5000, np.inf)), grade="2", section="bridge", between=(200, 300)
        ),
        LimitRule(CatenaryLimits(height=(4900, np.inf)), grade="1", between=(200, 300)),
        LimitRule(CatenaryLimits(stagger=300), speeds=(0, 100)),
    ]
    height = 5300 + NOISE
    height[[400, 404, 900, 1000, 1100, 2000]] = 5150, 5050, 5050, 4950, 5450, 5150
    run = CatenaryRun(
        POSITION,
        supports=[90, 255],
        masts=["a", "b"],
        speed=POSITION / 5,
        height=height,
        stagger=NOISE,
    )
    found = inspect_run(run, rules)
    assert [(d.start, d.grade, d.section, d.mast, d.detail) for d in found.defects] == [
        (100, "1", None, "a", "low"),
        (250, "2", "bridge", "b", "low"),
        (275, "2", "bridge", "b", "high"),
        (500, "2", None, None, "low"),
        (500.25, None, None, None, "no limit for stagger"),
    ]
    assert found.measured == pytest.approx({"height": 1, "stagger": 0.5}, abs=1e-3)
    with pytest.raises(ValueError, match="depend on the speed"):
        inspect_run(replace(run, speed=None), rules)


def test_a_model_learns_any_curves(line, tmp_path):
    known, unseen = measured(line, 0), measured(line, 1)
    wide = np.abs(known.stagger) > 300
    y = np.where(
        known.height < 5180, np.where(wide, "height+stagger", "F2"), np.where(wide, "stagger", "F3")
    )
    model = rf.CatenaryClassifier(curves=["stagger", "height"])
    rf.save(model.fit(known.table(model.curves), y, known.position), tmp_path / "m")
    model = rf.load(tmp_path / "m")
    assert_allclose([model.limits_[0, 1], model.limits_[1, 0]], [300, 5180], atol=3)
    assert model.score(known.table(model.curves_), y) > 0.99
    found = model.inspect(replace(unseen, height=None))
    assert found.unchecked == ["height"] and "stagger" in {d.quantity for d in found.defects}


def test_table_6_on_the_papers_kind_of_data():
    train, test = (rf.datasets.make_catenary_blocks(rng=seed) for seed in (0, 1))
    settings = {"alpha": 0, "encoding": "ordinal", "optimizer_options": {"variant": "paper"}}
    classifier = rf.FAELMClassifier(50, max_iter=5, **settings)
    model = rf.CatenaryClassifier(features="paper", classifier=classifier, random_state=0)
    assert model.fit(train.X, train.y).score(test.X, test.y) > 0.98


@pytest.mark.parametrize("curves", [list(LIMITS), ["height"], ["stagger"]])
def test_drifting_runs_align_and_their_defects_match(line, curves):
    limits = CatenaryLimits(**{name: LIMITS[name] for name in curves})
    runs = measured(line, 0), measured(line, 1, drift=0.002, offset=30)
    runs = [CatenaryRun(run.position, **{n: run.curves[n] for n in curves}) for run in runs]
    compared = rf.compare_runs(*(inspect_run(run, limits) for run in runs))
    error = compared.alignments[None].to_later(line.position) - (line.position * 1.002 + 30)
    assert np.abs(error).max() < 0.5
    counts = Counter(change.status for change in compared.changes)
    assert counts["unchanged"] >= 0.99 * counts.total() > 10


def test_new_worse_mended_and_unseen_defects():
    line = rf.datasets.make_catenary(5000, rng=3)

    def dents(**depths):
        return sum(-d * (np.abs(line.position - int(at[1:])) < 3) for at, d in depths.items())

    earlier = measured(line, 0, thickness=dents(m1000=3, m2000=3, m3000=3, m4000=3))
    later = measured(line, 1, offset=-80, thickness=dents(m500=3, m1000=4, m3000=3))
    later.thickness[np.abs(later.position - 3920) < 20] = np.nan
    backwards = CatenaryRun(later.position[::-1], **{n: v[::-1] for n, v in later.curves.items()})
    limits = CatenaryLimits(thickness=10)
    compared = rf.compare_runs(inspect_run(earlier, limits), inspect_run(backwards, limits))
    assert [(round(c.start + 83, -1), c.status) for c in compared.changes] == [
        (500, "new"),
        (1000, "worse"),
        (2000, "mended"),
        (3000, "unchanged"),
        (4000, "not measured"),
    ]


def test_runs_of_different_lines_are_refused():
    runs = [CatenaryRun(POSITION, height=5300 + 9 * noise) for noise in (NOISE, NOISE[::-1])]
    with pytest.raises(ValueError, match="cannot be aligned"):
        rf.compare_runs(*(inspect_run(run, HEIGHT) for run in runs))


def test_a_lost_support_hides_no_dip():
    height = np.interp(POSITION, [400, 500, 600], [5300, 4900, 5300]) + NOISE
    supports = np.r_[0:401:50, 600:1001:50]
    found = find_defects(POSITION, CatenaryLimits(gradient=2), height=height, supports=supports)
    assert kinds(found) == [(400.25, 599.75, "no gradient")]


def test_a_sensor_that_only_flickers_is_frozen():
    height = np.where(POSITION < 300, 5300 + 3 * NOISE, 5300 + (np.arange(4000) % 30 == 0))
    assert kinds(find_defects(POSITION, HEIGHT, height=height)) == [(300, 999.75, "frozen height")]


def spans_of(lengths, seed, shift=0, sign=1, dent=3):
    position = np.arange(12_000) * 0.25
    masts = np.cumsum(lengths)
    phase = np.interp(position, masts, np.arange(len(masts)))
    noise = np.random.default_rng(seed).normal(0, 2, (2, len(position)))
    height = 5300 - 120 * (phase % 1) * (1 - phase % 1) - 200 * (np.abs(position - 1025) < dent)
    stagger = sign * np.interp(position, masts, 200 * (-1) ** np.arange(len(masts)))
    run = CatenaryRun(
        position * 1.004 + shift, height=height + noise[0], stagger=stagger + noise[1]
    )
    return inspect_run(run, HEIGHT)


def test_alignment_is_not_fooled_by_equal_spans_a_turned_car_or_another_line():
    uneven, others = np.random.default_rng(0).uniform(42, 62, (2, 70))
    for lengths, changes, status in [
        (np.full(70, 50), {"shift": 130}, "unchanged"),
        (uneven, {"shift": 50, "sign": -1}, "unchanged"),
        (uneven, {"dent": 20}, "worse"),
    ]:
        compared = rf.compare_runs(spans_of(lengths, 0), spans_of(lengths, 1, **changes))
        assert [change.status for change in compared.changes] == [status]
    with pytest.raises(ValueError, match="cannot be aligned"):
        rf.compare_runs(spans_of(uneven, 0), spans_of(others, 1))


def test_a_gradient_taken_from_a_height_of_0_is_impossible():
    gradient = 0.1 * NOISE
    gradient[400:660], gradient[2000:2200] = -5300 / 65, 25
    found = find_defects(POSITION, CatenaryLimits(gradient=2), gradient=gradient)
    assert kinds(found) == [(100, 164.75, "impossible gradient"), (500, 549.75, "steep")]


def test_a_model_checks_the_second_wire(catenary_model):
    second = np.where(np.abs(POSITION - 500) <= 5, 5000 + NOISE, np.nan)
    curves = {"height": 5300 + 3 * NOISE, "force": 120 + 5 * NOISE, "gradient": 0.1 * NOISE}
    found = catenary_model.inspect(CatenaryRun(POSITION, height_2=second, **curves))
    assert [(d.start, d.end, d.wire) for d in found.defects] == [(495, 505, 2)]
