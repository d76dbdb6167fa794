"""How well VMD's start, count and tuning find what a signal holds."""

import numpy as np
import unlabelled
from reporting import markdown

import railfault as rf

FIRST_SEED = 1000  # the rules were developed on seeds below 100
SUMS = 200
TUNED_SUMS = 10
LEAST_APART = 0.03  # cycles per sample
WITHIN = 0.005
OBJECTIVES = ("description_length", "envelope_entropy")


def random_sum(seed, is_modulated):
    """Two to six tones of amplitude 0.3 to 1, in noise of up to 0.3, and their frequencies."""
    rng = np.random.default_rng(seed)
    t = np.arange(rng.choice([1000, 2000, 5000]))
    centers = np.zeros(rng.integers(2, 7))
    while np.diff(centers).min() < LEAST_APART:
        centers = np.sort(rng.uniform(0.01, 0.48, len(centers)))
    x = rng.normal(0, rng.uniform(0, 0.3), len(t))
    for center in centers:
        swell, sway = is_modulated * np.sin(2 * np.pi * rng.uniform(0.001, 0.004, (2, 1)) * t)
        amplitude = rng.uniform(0.3, 1) * (1 + rng.uniform(0, 0.7) * swell)
        x += amplitude * np.cos(
            2 * np.pi * (center * t + rng.random()) + rng.uniform(0, 1.5) * sway
        )
    return x, centers


def agree(found, centers):
    return len(found) == len(centers) and np.abs(found - centers).max() < WITHIN


def counts():
    rows = []
    for is_modulated in (False, True):
        right = []
        for seed in range(FIRST_SEED, FIRST_SEED + SUMS):
            x, centers = random_sum(seed, is_modulated)
            choices = [rf.select_n_modes(x, rule=rule) for rule in ("peaks", "paper")]
            found = [choice.center_frequencies[choice.n_modes] for choice in choices]
            found.append(rf.vmd(x, len(centers), init="uniform").center_frequencies)
            right.append([agree(one, centers) for one in found])
        shares = (f"{share:.1%}" for share in np.mean(right, axis=0))
        rows.append(["modulated" if is_modulated else "plain", *shares])
    header = [f"{SUMS} sums of tones: the count right and every tone found", "defaults"]
    return markdown([*header, '`rule="paper"`', '`"uniform"`, given the count'], rows)


def tuning():
    sums = [random_sum(FIRST_SEED + i, i % 2) for i in range(TUNED_SUMS)]
    faults = [
        (name, label, x[: 2**14], fs, rpm)
        for name, step in (("mfpt", 1), ("hit_sm", 4), ("cwru_fan_end", 8))
        for label, x, fs, rpm in unlabelled.records(name)[::step]
        if label != "normal"
    ]
    rows = []
    for objective in OBJECTIVES:
        options = {"objective": objective, "rng": 0}
        n_right = sum(
            agree(rf.tune_vmd(x, **options).result.center_frequencies, centers)
            for x, centers in sums
        )
        n_shown = 0
        for name, label, x, fs, rpm in faults:
            modes = rf.tune_vmd(x, **options).result.modes
            n_shown += any(_shows(mode, fs, rpm, name, label) for mode in modes)
        rows.append(
            [f'`"{objective}"`', f"{n_right} of {len(sums)}", f"{n_shown} of {len(faults)}"]
        )
    header = ["`tune_vmd`'s objective", "simulated sums: the count right and every tone found"]
    return markdown([*header, "real faults: the highest line of some mode's envelope"], rows)


def _shows(mode, fs, rpm, name, label):
    spectrum = rf.envelope_spectrum(mode, fs)
    orders = spectrum.frequencies * 60 / rpm
    highest = orders[(spectrum.amplitudes * (orders > 1.5)).argmax()]
    return abs(highest / unlabelled.BEARINGS[name].orders[label] - 1) < 0.03
