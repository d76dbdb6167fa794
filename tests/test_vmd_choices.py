"""VMD's start, count, alpha and ends."""

import numpy as np
import pytest
import scipy.fft
from numpy.testing import assert_allclose, assert_array_equal

import railfault as rf

T = np.arange(5000) / 1000
TONES = np.cos(2 * np.pi * np.outer([2, 24, 288], T)) / [[1], [4], [16]]
NOISE = np.random.default_rng(0).normal(size=len(T))


def objective(result):
    n = len(result.residual)
    distances = np.arange(n) / (2 * n) - result.center_frequencies[:, None]
    spectra = scipy.fft.dct(np.vstack([result.modes, result.residual]))
    return 2000 * np.sum((distances * spectra[:-1]) ** 2) + np.sum(spectra[-1] ** 2)


@pytest.mark.parametrize("n", [600, 4000])
def test_auto_is_the_start_with_the_lower_objective(n):
    winners = set()
    for seed in range(12):
        rng = np.random.default_rng(seed)
        x = np.cos(rng.uniform(0, 3, (4, 1)) * np.arange(n)).sum(axis=0) + 3 * rng.normal(size=n)
        results = {init: rf.vmd(x, 5, init=init) for init in ("uniform", "peaks")}
        lower = objective(results["peaks"]) < (1 - 1e-4) * objective(results["uniform"])
        winner = "peaks" if lower else "uniform"
        assert_array_equal(rf.vmd(x, 5).modes, results[winner].modes)
        winners.add(winner)
    assert len(winners) == 2


def test_no_rolling_window_loses_a_tone():
    x = 3 * T + np.sin(2 * np.pi * 30 * T) + np.sin(2 * np.pi * 120 * T) + 0.1 * NOISE
    windows = np.lib.stride_tricks.sliding_window_view(x[:1500], 1000)[::10]
    assert_allclose(rf.vmd(windows, 3, fs=1000).center_frequencies[:, 1], 30, atol=1)


def test_threads_share_one_long_signal():
    x = np.tile(NOISE, 8)
    assert_allclose(rf.vmd(x, 5, workers=2).modes, rf.vmd(x, 5).modes, atol=1e-13)


@pytest.mark.parametrize("noise", [0, 0.01])
@pytest.mark.parametrize("count", [1, 2, 3])
def test_the_count_is_that_of_the_tones(count, noise):
    choice = rf.select_n_modes(TONES[:count].sum(axis=0) + noise * NOISE, fs=1000, max_modes=5)
    assert (choice.n_modes, choice.stable) == (count, True)
    assert_allclose(choice.center_frequencies[count], [2, 24, 288][:count], atol=1)


def test_a_count_beyond_those_allowed_is_not_stable():
    choice = rf.select_n_modes(TONES.sum(axis=0), max_modes=2)
    assert (choice.n_modes, choice.stable) == (2, False)
    assert not rf.select_n_modes(NOISE, max_modes=2).stable
    with pytest.raises(ValueError, match="rtol belongs to"):
        rf.select_n_modes(NOISE, rule="peaks", rtol=0.1)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_tuning_finds_three_tones(noise):
    tuned = rf.tune_vmd((TONES.sum(axis=0) + noise * NOISE)[:2000], fs=1000, rng=0)
    assert tuned.n_modes == 3
    assert_allclose(tuned.result.center_frequencies, [2, 24, 288], atol=1)


def test_tuning_follows_the_users_objective():
    def misfit(result):
        return abs(len(result.modes) - 4) + result.residual.std()

    tuned = rf.tune_vmd(NOISE[:300], objective=misfit, alpha=(50, 500), rng=0, max_iter=20)
    assert tuned.n_modes == 4 and 50 <= tuned.alpha < 60 and tuned.score == misfit(tuned.result)
    with pytest.raises(ValueError, match="the highest n_modes"):
        rf.tune_vmd(NOISE, n_modes=(5, 3))


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_prediction_mends_the_ends(dtype):
    sines = np.sin(2 * np.pi * np.outer([31.3, 122.7], T[:1009])).astype(dtype)
    x = sines.sum(axis=0)
    assert np.abs(rf.vmd(x, 2).modes - sines).max() > 0.5
    result = rf.vmd([x, -x], 2, boundary="predict")
    assert result.modes.dtype == dtype
    assert_allclose(result.modes, [sines, -sines], atol=0.01)
    assert_allclose(result.modes.sum(axis=1) + result.residual, [x, -x], atol=1e-6)


@pytest.mark.parametrize("n", [2, 3, 50])
def test_a_constant_is_predicted_to_stay(n):
    assert_allclose(rf.vmd(np.full(n, 7.0), 2, boundary="predict").modes[0], 7)
