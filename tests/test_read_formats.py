import h5py
import nptdms
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from railfault.io import read_signal

DATA = np.random.default_rng(0).uniform(-1, 1, (2, 500)).astype(np.float32)


def write_mat(path):
    scipy.io.savemat(path, {"rig": {"Fs": 800, "sensor": {"acc": DATA.T}, "name": "left"}})


def write_mat_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        file["rig/acc"], file["rig/t"] = DATA, np.arange(500)[None] / 800
        file["rig/name"] = np.array([[108], [101]], np.uint16)
        file["rig/name"].attrs["MATLAB_class"] = np.bytes_("char")
    with open(path, "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def write_tdms(path):
    with nptdms.TdmsWriter(path) as file:
        timing = {"wf_increment": 1 / 800}
        file.write_segment(
            [nptdms.ChannelObject("g", n, x, timing) for n, x in zip("ab", DATA, strict=True)]
        )


def write_uff(path):
    def record(name, x):
        head = ["    -1", "    58", name, *["NONE"] * 4]
        head.append(f"{1:5}{0:10}{0:5}{0:10}" + f" {'NONE':10}{0:10}{0:4}" * 2)
        head.append(f"{2:10}{len(x):10}{1:10}{0:13.5E}{1 / 800:13.5E}{0:13.5E}")
        head += [f"{kind:10}{0:5}{0:5}{0:5} {'NONE':20} {'NONE':20}" for kind in (17, 12, 0, 0)]
        rows = ["".join(f"{v:13.5E}" for v in x[i : i + 6]) for i in range(0, len(x), 6)]
        return "\n".join([*(line.ljust(80) for line in head), *rows, "    -1".ljust(80), ""])

    path.write_text("".join(map(record, "ab", DATA)))


WRITERS = {
    "v5.mat": write_mat,
    "v73.mat": write_mat_73,
    "a.npz": lambda path: np.savez(path, x=DATA, fs=800),
    "a.npy": lambda path: np.save(path, DATA.T),
    "a.WAV": lambda path: scipy.io.wavfile.write(path, 800, DATA.T),
    "a.tdms": write_tdms,
    "a.uff": write_uff,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_reads_whole_or_not_at_all(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](path)
    recording = read_signal(path)
    assert recording.fs == (None if name == "a.npy" else 800)
    assert_allclose(recording.data, DATA, atol=1e-5)
    assert_array_equal(read_signal(path, channel=1, fs=800).data, recording.data[1:])
    assert_array_equal(read_signal(path, channel=recording.channels[1]).data, recording.data[1:])
    path.write_bytes(path.read_bytes()[:-700])
    with pytest.raises(ValueError, match=f"{name}: .*truncated"):
        read_signal(path)


def test_ambiguity_and_contradiction(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, left=DATA[0], right=np.where(np.arange(500) == 7, np.nan, 1), fs=800)
    with pytest.raises(ValueError, match="choose a channel from 'left', 'right'"):
        read_signal(path)
    with pytest.raises(ValueError, match="'right', sample 7"):
        read_signal(path, channel="right")
    with pytest.raises(ValueError, match="800 Hz, not the 1000 Hz"):
        read_signal(path, channel="left", fs=1000)


def test_pickled_arrays_are_refused(tmp_path):
    np.save(tmp_path / "a.npy", np.array([{}, {}]))
    with pytest.raises(ValueError, match="pickle"):
        read_signal(tmp_path / "a.npy")


@pytest.mark.parametrize(
    ("name", "shape", "fs"),
    [
        ("formats/REC3603_ch2.txt", (1, 37_888), 25_600),
        ("formats/short.lvm", (2, 10), 25_600),
        ("formats/long_single_header_multi_ch.lvm", (3, 16_384), 1 / 0.000977),
        ("formats/big_endian.tdms", (2, 3500), 1000),
        ("formats/Sample_UFF58b_bin.uff", (1, 79_292), 65_536),
        ("formats/time-history-not-all-columns-filled.uff", (1, 13), 20_000),
        ("mfpt/InnerRaceFault_vload_2.mat", (1, 146_484), 48_828),
        ("rail_corrugation/normal/normal_001.xlsx", (4, 2000), None),
    ],
)
def test_real_files(real_data, name, shape, fs):
    recording = read_signal(real_data / name)
    assert (recording.data.shape, recording.fs) == (shape, pytest.approx(fs))


def test_a_real_spectrum_is_refused(real_data):
    with pytest.raises(ValueError, match="spectrum"):
        read_signal(real_data / "formats/sample_dataset58_psd.uff")
