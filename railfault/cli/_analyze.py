"""railfault analyze"""

from argparse import Namespace
from pathlib import Path

from railfault import io, plot, signal
from railfault.cli import _inputs
from railfault.cli._result import Plot, Result, Table, rounded
from railfault.pipelines import analyze


def run(args: Namespace) -> Result:
    read = _inputs.recording(io.ManifestEntry(Path(args.file)), args)
    data, fs, channels = read.data, read.fs, read.channels
    if len(channels) > 1:
        raise ValueError(f"{args.file}: it has the channels {channels}; choose one with --channel")
    x = data[0]
    faults = _fault_frequencies(args)
    try:
        found = analyze(x, fs, faults=faults, n_modes=args.modes, bandwidth=args.bandwidth)
    except ValueError as error:
        raise ValueError(f"{args.file}: {error}") from None
    modes = found.modes
    bands = found.protrugram
    search = found.search
    band = found.best_band
    envelope = found.envelope
    shares = found.energy_shares
    mode_rows = [
        [k + 1, rounded(f, 5), rounded(s, 3)]
        for k, (f, s) in enumerate(zip(modes.center_frequencies, shares, strict=True))
    ]
    peaks = envelope.peaks()
    lines = list(zip(peaks.frequencies, peaks.amplitudes, strict=True))
    line_rows = [
        [rounded(f, 5), rounded(60 * f / args.rpm) if args.rpm else None, rounded(a)]
        for f, a in lines
    ]
    top = None if faults else min(band[1] - band[0], 1.5 * max((f for f, _ in lines), default=fs))
    result = Result(
        f"Analysis of {args.file}",
        {
            "channel": channels[0],
            "samples": len(x),
            "fs_hz": fs,
            "best_band_hz": [rounded(edge, 5) for edge in band],
        },
        [
            Table("modes", ["mode", "frequency_hz", "energy_share"], mode_rows),
            Table("envelope_lines", ["frequency_hz", "order", "amplitude"], line_rows),
        ],
        [
            Plot("Signal", lambda ax: plot.signal(x, fs, ax=ax)),
            Plot(
                "Envelope spectrum of the best band",
                lambda ax: plot.envelope_spectrum(envelope, faults=faults, fmax=top, ax=ax),
            ),
            Plot("Protrugram", lambda ax: plot.protrugram(bands, ax=ax)),
            Plot("Kurtogram", lambda ax: plot.kurtogram(signal.kurtogram(x, fs), ax=ax)),
            Plot("Modes", lambda axes: plot.modes(modes, axes=axes), (args.modes, 2)),
        ],
    )
    if search:
        rows = [
            [n, rounded(f.frequency, 5), rounded(f.p_value, 2), f.significant]
            for n, f in search.lines.items()
        ]
        result.tables.insert(
            0, Table("faults", ["fault", "frequency_hz", "p_value", "found"], rows)
        )
    if args.rpm:
        orders = signal.order_spectrum(x, fs, args.rpm)
        result.plots.insert(
            2, Plot("Order spectrum", lambda ax: plot.order_spectrum(orders, max_order=20, ax=ax))
        )
    return result


def _fault_frequencies(args: Namespace) -> dict[str, float]:
    faults = {name: float(frequency) for name, frequency in args.fault}
    if args.bearing:
        balls, ball, pitch, angle = args.bearing
        if args.rpm is None or not balls.is_integer():
            raise ValueError("--bearing needs --rpm, and a whole number of balls")
        faults |= signal.bearing_frequencies(
            int(balls), ball, pitch, rpm=args.rpm, contact_angle=angle
        )
    return faults
