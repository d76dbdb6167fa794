"""Every public function gives the right answer or a clear error, however its input is stored."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import railfault as rf

N = 1201
RNG = np.random.default_rng(0)
X = np.rint(RNG.normal(size=N) * 10 * (1.5 + np.sin(np.arange(N) * 0.25)))
RAMP = np.linspace(500, 700, N)

# Each gives an array, and the power of the signal's unit that it carries.
FUNCTIONS = {
    "vmd": (lambda x: rf.vmd(x, 3, max_iter=30).modes[1:], 1),
    "peaks": (lambda x: rf.vmd(x, 3, init="peaks", max_iter=30).center_frequencies, 0),
    "mvmd": (lambda x: rf.mvmd(x[:1200].reshape(2, -1), 3, max_iter=30).modes[1:], 1),
    "select": (lambda x: rf.select_n_modes(x, max_modes=3, max_iter=9).center_frequencies[3], 0),
    "correlations": (lambda x: rf.mode_correlations(x, [X, X**2]), 0),
    "protrugram": (lambda x: rf.protrugram(x, 1000, 80).kurtosis, 0),
    "band": (lambda x: np.array(rf.protrugram(x, 1000, 80).best_band or 0), 0),
    "ske": (lambda x: rf.spectral_kurtosis_entropy(x, 1000, 80), 0),
    "kurtogram": (lambda x: rf.kurtogram(x, 1000).kurtosis, 0),
    "envelope": (lambda x: rf.envelope_spectrum(x, 1000, band=(100, 400)).amplitudes, 1),
    "orders": (lambda x: rf.order_spectrum(x, 1000, RAMP, envelope=True).amplitudes, 1),
    "faults": (
        lambda x: np.log(rf.find_fault_lines(x, 1000, {"a": 39.8}).lines["a"].p_value + 1e-300),
        0,
    ),
    "average": (lambda x: rf.synchronous_average(x - x[0], 1000, RAMP), 1),
    "indicators": (lambda x: rf.condition_indicators(x, 1000, unit="g").velocity_rms, 1),
    "features": (lambda x: rf.BogieFeatures(1000).fit_transform(x[None], rpm=RAMP[None]), 0),
    "paper": (
        lambda x: rf.BogieFeatures(1000, features="paper", n_modes=2).fit_transform(x[None]),
        0,
    ),
}


def read_only(x):
    x = x.copy()
    x.flags.writeable = False
    return x


STORAGE = {
    "strided": lambda x: x.repeat(2, axis=0)[::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "fortran": np.asfortranarray,
    "read-only": read_only,
    "byte-swapped": lambda x: x.astype(">f8"),
    "unaligned": lambda x: np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape),
    "integer": lambda x: x.astype(np.int16),
    "unmasked": np.ma.masked_invalid,
}
SHAPES = {
    "zero": np.zeros(N),
    "constant": np.full(N, 0.1),
    "tone": np.sin(2 * np.pi * 100 * np.arange(N) / N),
    "nyquist": (-1.0) ** np.arange(N),
    "spike": 1.0 * (np.arange(N) == 600),
    "first": 1.0 * (np.arange(N) == 0),
    "ramp": np.arange(N, dtype=float),
}
each_function = pytest.mark.parametrize("name", FUNCTIONS)


@each_function
def test_storage_changes_nothing(name):
    function, before = FUNCTIONS[name][0], X.copy()
    for store in STORAGE.values():
        assert_array_equal(function(store(X)), function(X))
    assert_array_equal(X, before)


@each_function
@pytest.mark.parametrize(
    ("dtype", "scales"), [("f8", [1e-300, 1e-9, 1e9, 1e300]), ("f4", [1e-36, 1e35])]
)
def test_units_change_nothing(name, dtype, scales):
    function, power = FUNCTIONS[name]
    error = 1e-7 if dtype == "f8" and name not in ("features", "faults") else 3e-3
    for scale in scales:
        scaled = function((X * scale).astype(dtype)).astype(float) / scale**power
        assert_allclose(scaled, function(X), rtol=error, atol=error)


@each_function
def test_a_large_offset_in_float32(name):
    function = FUNCTIONS[name][0]
    # The offset's own rounding, of 0.06, reaches every mode a little.
    atol = 6e-3 if name.endswith("vmd") else 3e-3
    assert_allclose(function((X + 1e6).astype("f4")), function(X + 1e6), rtol=3e-3, atol=atol)


@each_function
@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_degenerate_signals_give_finite_answers(name, dtype):
    for shape, x in SHAPES.items():
        if name in ("features", "paper") and shape in ("zero", "constant"):
            with pytest.raises(ValueError, match="dead"):
                FUNCTIONS[name][0](x.astype(dtype))
        else:
            assert np.isfinite(FUNCTIONS[name][0](x.astype(dtype))).all(), shape


@each_function
def test_gaps_and_complex_numbers_are_refused(name):
    for x, message in [
        (np.ma.masked_greater(X, 40), "masked"),
        (np.where(X > 40, np.nan, X), "NaN"),
        (np.where(X > 40, -np.inf, X), "infinit"),
        (X + 1j, "complex"),
    ]:
        with pytest.raises(ValueError, match=message):
            FUNCTIONS[name][0](x)


def test_a_tone_or_a_spike_names_no_fault():
    for shape in SHAPES.values():
        assert rf.find_fault_lines(shape, 1000, {"a": 39.8, "b": 83.3}).detected == []


def test_tacho_and_defects_ignore_storage_and_unit():
    pulses, limits = 1.0 * (np.arange(N) % 50 < 10), rf.CatenaryLimits(force=(-40, 40))
    expected = rf.find_defects(np.arange(N), limits, force=X)
    for store in STORAGE.values():
        assert_allclose(rf.rpm_from_tacho(store(pulses), 1000), 1200)
        assert rf.find_defects(store(np.arange(N) * 1.0), limits, force=store(X)) == expected
    assert_allclose(rf.rpm_from_tacho(pulses * 1e-300, 1000), 1200)
    with pytest.raises(ValueError, match="0 rising edges"):
        rf.rpm_from_tacho(SHAPES["constant"], 1000)
    gaps = rf.find_defects(np.arange(N), limits, force=np.ma.masked_outside(X, -40, 40))
    assert {d.quantity for d in gaps} == {"not measured"}


def test_catenary_ignores_storage_and_unit(line):
    curves, states = np.rint(line.X[:40_000] * [1, 1, 5]), line.y[:40_000]
    expected = rf.CatenaryClassifier().fit(curves, states).predict(curves)
    for stored in [store(curves) for store in STORAGE.values()] + [
        curves * 2.0**-990,
        curves * 2.0**990,
    ]:
        assert_array_equal(rf.CatenaryClassifier().fit(stored, states).predict(stored), expected)


TABLE = np.rint(RNG.normal(size=(40, 3)) * 50)
LABELS = (TABLE[:, 0] > 0).astype(int)
SHORT = {"population_size": 6, "max_iter": 3}
each_elm = pytest.mark.parametrize(
    "model",
    [
        kind(60, random_state=0)
        for kind in (rf.ELMClassifier, rf.WELMClassifier, rf.SparseWELMClassifier, rf.ELMRegressor)
    ]
    + [rf.ELMClassifier(60, alpha=0, activation="relu", random_state=0)]
    + [
        kind(60, random_state=0, **SHORT)
        for kind in (rf.FAELMClassifier, rf.GAELMClassifier, rf.WSaEELMClassifier)
    ],
    ids=lambda model: type(model).__name__,
)


def answers(model, X, y=LABELS):
    return getattr(model.fit(X, y), "predict_proba", model.predict)(X)


@each_elm
def test_elms_ignore_storage_and_unit(model):
    expected = answers(model, TABLE)
    for table in [store(TABLE) for store in STORAGE.values()] + [
        TABLE * [1e-300, 1, 1e300],
        (TABLE + 1e6).astype("f4"),
    ]:
        assert_allclose(answers(model, table), expected, atol=1e-4)
    with pytest.raises(ValueError, match="masked"):
        model.fit(np.ma.masked_greater(TABLE, 60), LABELS)


@each_elm
def test_elms_on_degenerate_tables(model):
    repeated = np.column_stack([TABLE[:, [0, 0, 0]], np.full(40, 0.1)])
    assert model.fit(repeated, LABELS).score(repeated, LABELS) > 0.8
    assert np.isfinite(getattr(model, "predict_proba", model.predict)(repeated * 1e300)).all()
    for X, y in [(TABLE, np.arange(40) == 3), (np.ones((40, 2)), LABELS), (TABLE[:2], [0, 1])]:
        assert np.isfinite(answers(model, X, y)).all()
    if hasattr(model, "classes_"):
        with pytest.raises(ValueError, match="one class"):
            model.fit(TABLE, np.zeros(40))
