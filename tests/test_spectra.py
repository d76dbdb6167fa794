import numpy as np
import pytest
import scipy.io
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal

import railfault as rf

FS = 20_000
T = np.arange(2 * FS) / FS


def impacts(rate, resonance, noise=0.3, seed=0):
    ringing = np.exp(-900 * (T % (1 / rate))) * np.sin(2 * np.pi * resonance * (T % (1 / rate)))
    return ringing + noise * np.random.default_rng(seed).normal(size=len(T))


def test_run_up_check():
    run = rf.datasets.make_run_up()
    result = rf.vmd(run.x, 4, fs=run.fs, init="uniform")
    assert_allclose(result.center_frequencies, [4.41, 12.76, 21.19, 29.68], atol=0.01)
    for bandwidth in (5, 7, 10, 13, 15, 17, 20):
        entropy = rf.spectral_kurtosis_entropy(result.modes, run.fs, bandwidth, step=1)
        assert entropy.min() > 4.735 and entropy.max() < 5.065


def test_protrugram_finds_the_resonance_despite_drift():
    low, high = rf.protrugram(impacts(87, 6100) + 3 * T, FS, 400).best_band
    assert low - 100 < 6100 < high + 100


@pytest.mark.parametrize("x", [np.full(4000, 0.1), np.sin(2 * np.pi * 500 * T[:4000])])
def test_nothing_fluctuates_in_a_constant_or_a_tone(x):
    assert rf.protrugram(x, FS, 400).best_band is None
    assert rf.spectral_kurtosis_entropy(x, FS, 400) == 0


def test_protrugram_batches():
    batch = np.stack([impacts(87, 6100), impacts(60, 2500)], axis=1)
    result = rf.protrugram(batch, FS, 400, axis=0, workers=2)
    single = rf.protrugram(batch[:, 1], FS, 400)
    assert_array_equal(result.kurtosis[1], single.kurtosis)
    assert result.best_band[1] == single.best_band


@pytest.mark.parametrize(("bandwidth", "message"), [(3, "8 are needed"), (10_001, "over fs/2")])
def test_bad_bandwidth(bandwidth, message):
    with pytest.raises(ValueError, match=message):
        rf.protrugram(T, FS, bandwidth)


@pytest.mark.parametrize("resonance", [900, 3300, 5600, 8800])
def test_kurtogram_finds_the_resonance(resonance):
    result = rf.kurtogram(impacts(11, resonance, noise=0.15), FS, n_levels=5)
    assert result.best_band[0] <= resonance <= result.best_band[1]
    assert result.kurtosis.shape == (10, 96)
    assert_allclose(2**result.levels, [1, 2, 3, 4, 6, 8, 12, 16, 24, 32])


def test_kurtogram_batches():
    batch = np.stack([impacts(11, 900)[:5000], np.zeros(5000), impacts(11, 8800)[:5000]])
    result = rf.kurtogram(batch, FS)
    for x, kurtosis, band in zip(batch, result.kurtosis, result.best_band, strict=True):
        assert_array_equal(kurtosis, rf.kurtogram(x, FS).kurtosis)
        assert band == rf.kurtogram(x, FS).best_band


def test_kurtogram_of_noise_is_near_zero():
    noise = np.random.default_rng(0).normal(size=2**16)
    assert rf.kurtogram(noise, FS, n_levels=4).kurtosis.max() < 0.25
    assert rf.kurtogram(np.ones(500), FS).best_band is None


def test_envelope_spectrum_reads_the_modulation_of_its_band():
    x = sum(
        (1 + depth * np.cos(2 * np.pi * rate * T)) * np.sin(2 * np.pi * carrier * T)
        for depth, rate, carrier in [(0.5, 30, 2000), (0.2, 70, 6000)]
    )
    result = rf.envelope_spectrum(x, FS, band=(5000, 7000))
    assert result.frequencies[result.amplitudes.argmax()] == 70
    assert result.amplitudes.max() == pytest.approx(0.2)


@pytest.mark.parametrize("order", [7, 250])
def test_order_spectrum_follows_a_ramp(order):
    turns = 10 * T + 5 * T**2
    result = rf.order_spectrum(2 * np.sin(2 * np.pi * order * turns), FS, 60 * (10 + 10 * T))
    assert result.orders[result.amplitudes.argmax()] == pytest.approx(order, rel=1e-4)
    assert result.amplitudes.max() == pytest.approx(2, rel=0.01)


def test_envelope_order_spectrum():
    x = (1 + 0.4 * np.cos(2 * np.pi * 3.5 * (10 * T + 5 * T**2))) * np.sin(2 * np.pi * 4000 * T)
    result = rf.order_spectrum(x, FS, 60 * (10 + 10 * T), envelope=True, band=(3000, 5000))
    assert result.orders[result.amplitudes.argmax()] == pytest.approx(3.5, rel=1e-3)
    assert result.amplitudes.max() == pytest.approx(0.4, rel=0.01)


def test_bearing_frequencies():
    found = rf.bearing_frequencies(8, 2, 12, rpm=1500, contact_angle=15)
    expected = {"outer": 83.90, "inner": 116.10, "ball": 146.11, "cage": 10.49}
    assert found == pytest.approx(expected, abs=0.005)


FAULTS = {"outer": 81.125, "inner": 118.875}


def test_fault_search_names_a_slipping_fault_and_its_band():
    search = rf.find_fault_lines(impacts(117.5, 6100, noise=0.7), FS, FAULTS)
    assert search.detected == ["inner"]
    assert search.lines["inner"].frequency == pytest.approx(117.5, abs=0.4)
    assert search.best_band[0] < 6100 < search.best_band[1]


def test_fault_search_keeps_its_level_on_noise():
    noise = np.random.default_rng(0).normal(size=(200, 8192))
    false = sum(bool(rf.find_fault_lines(x, FS, FAULTS, level=0.1).detected) for x in noise)
    assert false <= 20


@pytest.mark.parametrize("load", [2, 7])
@pytest.mark.parametrize("fault", FAULTS)
def test_fault_search_on_mfpt(real_data, fault, load):
    path = real_data / "mfpt" / f"{fault.title()}RaceFault_vload_{load}.mat"
    x = scipy.io.loadmat(path, simplify_cells=True)["bearing"]["gs"]
    assert rf.find_fault_lines(x, 48_828, FAULTS).detected == [fault]


def test_one_faults_sidebands_do_not_name_the_other():
    """An inner race, modulated by a 25 Hz shaft, has a line at 200 Hz less its own frequency."""
    x = impacts(118.875, 6100, noise=0) * (1 + 0.8 * np.cos(2 * np.pi * 200 * T))
    x += 0.3 * np.random.default_rng(0).normal(size=len(T))
    assert rf.find_fault_lines(x, FS, FAULTS).detected == ["inner"]


def test_peaks_are_listed_highest_first():
    depths = {30: 0.1, 70: 0.4, 110: 0.2}
    envelope = 1 + sum(depth * np.cos(2 * np.pi * rate * T) for rate, depth in depths.items())
    peaks = rf.envelope_spectrum(envelope * np.sin(2 * np.pi * 3000 * T), FS).peaks(3)
    assert_allclose([peaks.frequencies, peaks.amplitudes], [[70, 110, 30], [0.4, 0.2, 0.1]])


def test_the_envelope_is_scipys():
    x = impacts(87, 6100)[:4001]
    window = scipy.signal.get_window("hann", len(x))
    envelope = np.abs(scipy.signal.hilbert(x - x.mean()))
    envelope -= np.average(envelope, weights=window)
    expected = 2 * np.abs(np.fft.rfft(envelope * window)) / window.sum()
    assert_allclose(rf.envelope_spectrum(x, FS).amplitudes, expected, atol=1e-12)


def test_analyze_takes_the_band_of_the_fault_or_else_of_the_impacts():
    x = impacts(81.125, 2500) + 2 * impacts(37, 7500, noise=0)
    assert rf.analyze(x, FS, faults=FAULTS).best_band[0] < 2500
    assert rf.analyze(impacts(81.125, 2500), FS).envelope.peaks(1).frequencies == [81]


@pytest.mark.parametrize("n", [10_000, 20_011])
@pytest.mark.parametrize("level", [lambda t: 0 * t, lambda t: 3 * (t > 0.5), lambda t: 40 * t])
def test_an_envelope_line_keeps_its_height_at_any_length_and_level(n, level):
    t = np.arange(n) / n
    x = (1 + 0.5 * np.cos(2 * np.pi * 100 * t)) * np.cos(2 * np.pi * 3000 * t) + level(t)
    assert rf.envelope_spectrum(x, n).amplitudes[100] == pytest.approx(0.5, abs=0.01)


def test_a_long_prime_length_has_the_plain_transforms_lines():
    x = np.random.default_rng(0).normal(size=(2, 20_011))
    window = 1 - np.cos(2 * np.pi * np.arange(20_011) / 20_011)
    centered = x - np.average(x, axis=1, weights=window)[:, None]
    expected = 2 * np.abs(np.fft.rfft(centered * window, norm="forward"))
    assert_allclose(rf.order_spectrum(x, 1, 60).amplitudes[:, 1:], expected[:, 1:], atol=1e-12)
