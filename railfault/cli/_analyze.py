"""railfault analyze"""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from railfault import io, plot, signal
from railfault.cli import _findings, _inputs
from railfault.cli._inputs import Run
from railfault.cli._result import Plot, Result, Table, rounded
from railfault.pipelines import Analysis, analyze
from railfault.signal.indicators import gives_velocity

_HIGHEST_ORDER = 20
_PAST_THE_LINES = 1.5  # times the highest line listed


def run(args: Namespace) -> Result:
    read = _inputs.recording(io.ManifestEntry(Path(args.file)), args)
    bearing = _inputs.bearing(args)
    faults = {name: float(frequency) for name, frequency in args.fault}
    with _inputs.about(args.file):
        if len(read.channels) > 1:
            raise ValueError(f"it has the channels {read.channels}; choose one with --channel")
        if bearing is not None and read.rpm is None:
            raise ValueError("--bearing needs --rpm, or another speed")
        found = analyze(
            read.data[0],
            read.fs,
            read.rpm,
            bearing=bearing,
            wheel_diameter=None if read.rpm is None else args.wheel_diameter,
            faults=faults,
            n_modes=args.modes,
            bandwidth=args.bandwidth,
        )
    summary = {"channel": read.channels[0], "samples": read.data.shape[1], "fs_hz": read.fs}
    summary |= _indicators(read)
    if found.screening is not None:
        summary |= _findings.assumptions(args, bearing)
        summary["rpm"] = rounded(found.screening.rpm)
    shown = (found.stretch.start, found.stretch.stop)
    summary["shown_s"] = [round(read.offset + sample / read.fs, 2) for sample in shown]
    summary["best_band_hz"] = [rounded(edge, 5) for edge in found.best_band]
    troubles = _troubles(found, read)
    tables = [_mode_table(found), _line_table(found)]
    if found.screening or found.search:
        tables.insert(0, _fault_table(found, bearing))
    return Result(
        f"Analysis of {args.file}",
        summary,
        tables,
        _plots(found, read, faults),
        has_finding=bool(troubles),
        conclusion=troubles or [_all_clear(found)],
    )


def _indicators(read: Run) -> dict[str, Any]:
    (unit,) = read.units
    known = unit if gives_velocity(unit) else None
    figures = signal.condition_indicators(read.data[0], read.fs, unit=known)
    velocity = figures.velocity_rms
    return {
        "recorded": None if read.start is None else str(read.start),
        "unit": unit,
        **{name: rounded(float(getattr(figures, name))) for name in ("rms", "peak", "kurtosis")},
        "velocity_rms_mm_per_second": None if velocity is None else rounded(float(velocity)),
    }


def _troubles(found: Analysis, read: Run) -> list[str]:
    sentences = []
    if found.screening is not None:
        for finding in found.screening.findings:
            sentences.append(f"Found: {_findings.sentence(finding, read.channels, read.offset)}.")
        sentences += [f"Not judged: {reason}." for reason in found.screening.invalid.values()]
    if found.search is not None:
        for name in found.search.detected:
            sentences.append(f"Found: {name}, at {found.search.lines[name].frequency:.4g} Hz.")
    return sentences


def _all_clear(found: Analysis) -> str:
    if found.screening is not None or (found.search is not None and found.search.lines):
        return "No fault found."
    if found.search is not None:
        return "No fault could be sought: the recording is too short, or too slowly sampled."
    return "No fault was sought; give --bearing, --wheel-diameter or --fault."


def _fault_table(found: Analysis, bearing: signal.Bearing | None) -> Table:
    table = Table("faults", ["fault", "frequency_hz", "severity", "p_value", "found", "note"], [])
    skipped: dict[str, str] = {}
    if found.screening is not None:
        skipped |= found.screening.skipped
        seen = found.screening.findings + found.screening.faint
        for one in seen:
            size = round(one.severity, 2)
            hertz = rounded(one.frequency, 5)
            table.add(fault=one.fault, frequency_hz=hertz, severity=size, found=one.severity >= 1)
        for name, order in bearing.orders.items() if bearing else ():
            if name not in skipped and all(one.fault != name for one in seen):
                hertz = rounded(order * found.screening.rpm / 60, 5)
                table.add(fault=name, frequency_hz=hertz, found=False)
    if found.search is not None:
        skipped |= found.search.skipped
        for name, line in found.search.lines.items():
            table.add(
                fault=name,
                frequency_hz=rounded(line.frequency, 5),
                severity=round(line.severity, 2),
                p_value=rounded(line.p_value, 2),
                found=line.significant,
            )
    for name, reason in skipped.items():
        table.add(fault=name, note=f"skipped: {reason}")
    return table


def _mode_table(found: Analysis) -> Table:
    modes = zip(found.modes.center_frequencies, found.energy_shares, strict=True)
    rows = [[k, rounded(f, 5), rounded(share, 3)] for k, (f, share) in enumerate(modes, 1)]
    return Table("modes", ["mode", "frequency_hz", "energy_share"], rows)


def _line_table(found: Analysis) -> Table:
    peaks = found.envelope.peaks()
    rows = [
        [rounded(f, 5), rounded(60 * f / found.rpm) if found.rpm else None, rounded(amplitude)]
        for f, amplitude in zip(peaks.frequencies, peaks.amplitudes, strict=True)
    ]
    return Table("envelope_lines", ["frequency_hz", "order", "amplitude"], rows)


def _plots(found: Analysis, read: Run, faults: dict[str, float]) -> list[Plot]:
    x = read.data[0, found.stretch]
    start = read.offset + found.stretch.start / read.fs
    low, high = found.best_band
    top = None
    if not faults:
        top = min(high - low, _PAST_THE_LINES * found.envelope.peaks().frequencies.max(initial=0))
    plots = list(map(_findings.evidence, found.screening.findings if found.screening else []))
    envelope = Plot(
        f"Envelope spectrum of {low:.0f} to {high:.0f} Hz",
        lambda ax: plot.envelope_spectrum(found.envelope, faults=faults, fmax=top, ax=ax),
        is_evidence=not plots,
    )
    plots += [envelope, Plot("Signal", lambda ax: plot.signal(x, read.fs, start=start, ax=ax))]
    if (orders := found.orders) is not None:
        plots.append(
            Plot(
                "Order spectrum",
                lambda ax: plot.order_spectrum(orders, max_order=_HIGHEST_ORDER, ax=ax),
            )
        )
    # The report has one best band, so these two do not mark their own.
    protrugram = replace(found.protrugram, best_band=found.best_band)
    return [
        *plots,
        Plot("Protrugram", lambda ax: plot.protrugram(protrugram, ax=ax)),
        Plot(
            "Kurtogram",
            lambda ax: plot.kurtogram(replace(signal.kurtogram(x, read.fs), best_band=None), ax=ax),
        ),
        Plot(
            "Modes", lambda axes: plot.modes(found.modes, axes=axes), (len(found.energy_shares), 2)
        ),
    ]
