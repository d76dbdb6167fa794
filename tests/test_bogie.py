import pickle

import numpy as np
import pytest
import scipy.signal
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import railfault as rf


@pytest.fixture
def unseen(bogie):
    return bogie.X[~bogie.train], bogie.y[~bogie.train], bogie.rpm[~bogie.train]


@pytest.fixture
def healthy(unseen, bogie_model):
    X, _, rpm = unseen
    index = np.flatnonzero(bogie_model.diagnose(X, rpm).status == "healthy")[0]
    return X[index], rpm[index]


def test_simulator_has_the_papers_counts_and_is_seeded():
    first, second = (rf.datasets.make_bogie({"normal": 8, "runout": 7}, rng=3) for _ in range(2))
    assert_array_equal(first.X, second.X)
    assert first.X.shape == first.rpm_per_sample.shape == (15, 10_000)
    assert [np.sum(first.train & (first.y == name)) for name in ("normal", "runout")] == [6, 6]
    assert first.rpm.min() > 157 and first.rpm.max() < 311


@pytest.mark.parametrize("rpm_error", [1, 0.97, 1.03])
def test_names_unseen_faults(bogie_model, unseen, rpm_error):
    X, y, rpm = unseen
    predicted = bogie_model.predict(X, rpm * rpm_error)
    assert rf.metrics.g_mean(y, predicted) > 0.85
    probabilities = bogie_model.predict_proba(X, rpm * rpm_error)
    assert_array_equal(bogie_model.classes_[probabilities.argmax(axis=1)], predicted)


@pytest.mark.parametrize(("gain", "offset"), [(1e-9, 0), (-3e9, 1e12), (1e-300, 0), (1e300, 1e301)])
def test_a_stated_gain_and_any_offset_change_no_verdict(bogie_model, unseen, gain, offset):
    X, _, rpm = unseen
    plain, changed = (
        bogie_model.diagnose(X, rpm),
        bogie_model.diagnose(gain * X + offset, rpm, gain=gain),
    )
    assert_array_equal(changed.status, plain.status)
    assert_allclose(changed.probability, plain.probability, atol=1e-3)


def test_paper_features_are_each_modes_ske(bogie):
    X = bogie.X[:2]
    features = rf.BogieFeatures(bogie.fs, features="paper").fit(X)
    modes = rf.vmd(X - X.mean(axis=1, keepdims=True), 8, init="uniform").modes
    assert_allclose(features.transform(X + 7), rf.spectral_kurtosis_entropy(modes, bogie.fs, 10))
    assert rf.BogieFeatures(bogie.fs).fit(X[:, :2000]).bandwidth_ == 40


def test_rpm_per_sample_undoes_a_speed_ramp():
    t = np.arange(10_000) / 10_000
    x = np.sin(2 * np.pi * 7 * (3 * t + t**2))[None] + np.random.default_rng(0).normal(size=10_000)
    features = rf.BogieFeatures(10_000).fit(x, rpm=240)
    seventh = list(features.get_feature_names_out()).index("channel0_order7_line")
    followed = features.transform(x, 60 * (3 + 2 * t)[None])[0, seventh]
    assert followed > features.transform(x, 240)[0, seventh] + 2


def test_several_channels_and_any_jobs():
    data = rf.datasets.make_bogie({"normal": 30, "tread": 30}, n_channels=3, rng=0)
    serial, threaded = (rf.BogieClassifier(data.fs, n_jobs=n, random_state=0) for n in (1, 2))
    for model in serial, threaded:
        model.fit(data.X, data.y)
    assert_array_equal(serial.predict_proba(data.X), threaded.predict_proba(data.X))
    data.X[17, 2] = 4
    with pytest.raises(ValueError, match="window 17, channel 2 is dead"):
        serial.predict(data.X)


def test_refusals(bogie_model, unseen):
    X, y, rpm = unseen
    with pytest.raises(ValueError, match="needs rpm"):
        bogie_model.predict(X)
    with pytest.raises(ValueError, match="fitted on 1 by 10000"):
        bogie_model.predict(X[:, :5000], rpm)
    with pytest.raises(ValueError, match="rpm of window 0"):
        bogie_model.predict(X, 0)
    other = rf.BogieClassifier(10_000, normal_label=None, classifier=RidgeClassifier()).fit(X, y)
    assert other.score(X, y) > 0.9
    with pytest.raises(ValueError, match="normal_label"):
        other.diagnose(X)
    assert set(other.set_params(normal_label="normal").diagnose(X).label) == set(y)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda x: 0 * x, "dead"),
        (lambda x: np.where(np.arange(len(x)) == 5, np.nan, x), "NaN"),
        (lambda x: np.ma.masked_greater(x, 2), "NaN"),
        (lambda x: x.clip(None, 2 * x.std()), "clipped"),
        (lambda x: np.append(x[:8000], np.zeros(2000)), "stuck"),
    ],
)
def test_a_broken_sensor_is_invalid(bogie_model, healthy, damage, reason):
    x, rpm = healthy
    (window,) = bogie_model.diagnose(damage(x)[None], rpm)
    assert (window.status, window.label) == ("invalid", None)
    assert reason in window.reason


def test_coarse_quantisation_is_not_clipping(bogie_model, unseen):
    X, _, rpm = unseen
    coarse = np.rint(3 * X / X.std(axis=1, keepdims=True)).astype(np.int8)
    assert np.mean(bogie_model.diagnose(coarse, rpm).status == "invalid") < 0.03


def test_standstill_and_strange_signals_are_not_healthy(bogie_model, healthy):
    x, rpm = healthy
    assert list(bogie_model.diagnose([x / 20, x / 20], [0, 3]).reason) == ["standstill"] * 2
    t, noise = np.arange(10_000) / 10_000, np.random.default_rng(0).normal(size=10_000)
    spike, hum = 1.0 * (t == 0.5) + 1e-6 * noise, np.sin(314 * t)
    whine, muffled = x + 2 * np.sin(2e4 * t), scipy.signal.lfilter([0.02], [1, -0.98], x)
    assert "healthy" not in bogie_model.diagnose([noise, spike, hum, whine, muffled], rpm).status


def test_a_recordings_last_samples_are_diagnosed(bogie_model, healthy):
    x, rpm = healthy
    diagnosis = bogie_model.diagnose_recording(np.concatenate([x, x, [np.nan]]), rpm)
    assert list(diagnosis.status) == ["healthy", "healthy", "invalid"]


def test_scikit_learn_routes_rpm(unseen):
    X, y, rpm = unseen
    model = rf.BogieClassifier(10_000, classifier=rf.WELMClassifier(), random_state=0)
    with sklearn.config_context(enable_metadata_routing=True):
        assert (
            cross_val_score(model, X, y, params={"rpm": rpm}, cv=2, error_score="raise").min() > 0.6
        )
        search = GridSearchCV(model, {"classifier__n_hidden": [1, 99]}, cv=2).fit(X, y, rpm=rpm)
        steps = make_pipeline(rf.BogieFeatures(10_000), rf.WELMClassifier(random_state=0))
        assert np.mean(steps.fit(X, y, rpm=rpm).predict(X, rpm=rpm) == y) > 0.9
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert best.features_.needs_rpm and best.classifier_.n_hidden == 99


def test_make_windows():
    ramp = np.arange(10.0)
    windows = rf.make_windows([ramp, ramp[:5]], 4, hop=3, labels=["a", "b"], rpm=[ramp, 7])
    assert_array_equal(windows.X[:, 0], windows.start)
    assert (list(windows.start), list(windows.groups)) == ([0, 3, 6, 0], [0, 0, 0, 1])
    assert list(windows.y) == list("aaab") and list(windows.rpm[:, 0]) == [0, 3, 6, 7]
    assert np.shares_memory(rf.make_windows(ramp, 4).X, ramp)
    with pytest.raises(ValueError, match="recording 1"):
        rf.make_windows([ramp, ramp[:3]], 4)


def test_cross_validation_cannot_recognise_a_recording():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 5)
    X, y = rng.normal(size=(60, 4))[groups], rng.integers(2, size=60)[groups]
    result = rf.cross_validate_groups(KNeighborsClassifier(1), X, y, groups)
    assert result.balanced_accuracy < 0.7
    assert (np.ptp(result.fold.reshape(60, 5), axis=1) == 0).all()
    with pytest.raises(ValueError, match="single group"):
        rf.cross_validate_groups(KNeighborsClassifier(1), X, groups == 0, groups)


def test_cross_validation_equals_fitting_each_fold(unseen):
    (X, y, rpm), model = unseen, rf.BogieClassifier(10_000, random_state=0)
    fast = rpm > np.median(rpm)
    result = rf.cross_validate_groups(model, X, y, fast, rpm=rpm)
    expected = model.fit(X[~fast], y[~fast], rpm[~fast]).predict(X[fast], rpm[fast])
    assert_array_equal(result.predicted[fast], expected)


@pytest.mark.parametrize("hop", [None, 3700, 23_000])
def test_stream_matches_the_batch_for_any_chunks(bogie, bogie_model, hop):
    x, rpm = bogie.X[:14].flatten(), bogie.rpm_per_sample[:14].ravel()
    x[48_000:48_010], x[70_000:100_000] = np.nan, 0
    windows = rf.make_windows(x, 10_000, hop=hop, rpm=rpm)
    expected = bogie_model.diagnose(windows.X, windows.rpm)
    stream, cuts = (
        rf.BogieStream(bogie_model, hop=hop),
        [1, 1, 9999, 10_000, 12_000, 13_000, 60_001, 61_000],
    )
    found = rf.Diagnosis.concatenate(list(map(stream.push, np.split(x, cuts), np.split(rpm, cuts))))
    assert_array_equal(found.status, expected.status)
    assert_allclose(found.probability, expected.probability, atol=1e-4)
    assert "invalid" in found.status and found.status[-1] != "invalid"


def test_a_refused_chunk_leaves_the_stream_as_it_was(bogie_model, healthy):
    (x, rpm), stream = healthy, rf.BogieStream(bogie_model)
    assert len(stream.push(x[:6000], rpm)) == 0
    with pytest.raises(ValueError, match="rpm"):
        stream.push(x[6000:])
    assert list(stream.push(x[6000:], rpm).status) == ["healthy"]


class AlwaysNormal(rf.BogieClassifier):
    def predict(self, X, rpm=None):
        assert X.shape[-1] == 10_000
        return np.full(len(X), "normal")


def test_cross_validation_asks_the_model_itself(unseen):
    X, y, rpm = unseen
    result = rf.cross_validate_groups(AlwaysNormal(10_000), X, y, rpm > np.median(rpm), rpm=rpm)
    assert result.balanced_accuracy == pytest.approx(1 / 3)


def test_using_a_model_leaves_it_as_it_was(bogie_model, unseen):
    X, _, rpm = unseen
    model = pickle.loads(pickle.dumps(bogie_model)).set_params(n_jobs=2)
    before = pickle.dumps(model)
    model.predict(X, rpm)
    model.diagnose(X, rpm)
    assert pickle.dumps(model) == before


def test_one_window_of_a_diagnosis_has_no_length(bogie_model, healthy):
    diagnosis = bogie_model.diagnose([healthy[0]] * 3, healthy[1])
    assert (len(diagnosis[1:]), diagnosis[0].status) == (2, "healthy")
    with pytest.raises(TypeError):
        len(diagnosis[0])


@pytest.mark.parametrize("speed", [1, 1.6], ids=["known speed", "unseen speed"])
def test_a_changed_spectrum_is_unfamiliar_at_any_speed(bogie_model, unseen, speed):
    X, y, rpm = unseen
    whine = 0.5 * X.std(axis=1, keepdims=True) * np.sin(2.2 * np.arange(10_000))
    normal = y == "normal"
    assert "healthy" in bogie_model.diagnose(X[normal], speed * rpm[normal]).status
    assert "healthy" not in bogie_model.diagnose((X + whine)[normal], speed * rpm[normal]).status


def test_feature_names_say_what_they_measure():
    x = np.random.default_rng(0).normal(size=(1, 2, 10_000))
    x[0, 1, ::1000] = 30
    features = rf.BogieFeatures(10_000).fit(x, rpm=600)
    named = dict(zip(features.get_feature_names_out(), features.transform(x, 600)[0], strict=True))
    assert len(named) == sum(features.group_sizes_)
    assert np.exp(named["channel0_kurtosis"]) == pytest.approx(3, abs=0.2)
    assert named["max_kurtosis"] == named["channel1_kurtosis"] > named["min_kurtosis"] + 2


@pytest.mark.parametrize("rpm", [[600, 600], np.full((1, 3), 600)])
def test_every_entry_refuses_a_misshapen_rpm_alike(bogie_model, healthy, rpm):
    x = healthy[0]
    for call in [
        lambda: rf.order_spectrum(x, 10_000, rpm),
        lambda: rf.make_windows(x, 5000, rpm=rpm),
        lambda: bogie_model.diagnose([x], rpm),
        lambda: bogie_model.diagnose_recording(x, rpm),
        lambda: rf.BogieStream(bogie_model).push(x, rpm),
    ]:
        with pytest.raises(ValueError, match="must be one number, or have"):
            call()


@pytest.mark.parametrize("routing", [False, True])
def test_a_search_with_rpm_works_or_fails_loudly(bogie, routing):
    def search(scoring):
        model = rf.BogieClassifier(bogie.fs, classifier=rf.WELMClassifier(20), random_state=0)
        grid = GridSearchCV(model, {"n_modes": [2]}, scoring=scoring, cv=2)
        return grid.fit(bogie.X[::6, :2000], bogie.y[::6], rpm=bogie.rpm[::6]).best_score_

    with sklearn.config_context(enable_metadata_routing=routing):
        with pytest.raises(ValueError, match="RpmScorer"):
            search("balanced_accuracy")
        if routing:
            assert search(rf.RpmScorer()) > 0 and search(None) > 0


def test_a_saved_transformer_keeps_its_output_type(bogie, tmp_path):
    features = rf.BogieFeatures(bogie.fs).set_output(transform="pandas").fit(bogie.X)
    rf.save(features, tmp_path / "m")
    assert "channel0_kurtosis" in rf.load(tmp_path / "m").transform(bogie.X[:1]).columns
