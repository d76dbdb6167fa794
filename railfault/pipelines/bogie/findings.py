"""What screening finds."""

from dataclasses import dataclass, field

from railfault._typing import Band
from railfault.signal import OrderSpectrum


@dataclass(frozen=True)
class Finding:
    """A fault on one channel, with its evidence.

    Attributes
    ----------
    fault : "outer", "inner", "ball", "cage", "flat", "polygon" or "runout"
    channel : counted from 0
    severity : its size over the least that counts as a finding; it ranks channels and files
    order : its lines' spacing, per revolution; for a polygon, the number of lobes
    frequency : the same in Hz, at the mean speed where it was clearest
    band : the frequencies whose envelope shows it, in Hz; None if it is in the signal itself
    sidebands : their spacing in orders, or None if it has none by nature
    start, end : in seconds
    spectrum : the one that shows it
    """

    fault: str
    channel: int
    severity: float
    order: float
    frequency: float
    band: Band | None
    sidebands: float | None
    start: float
    end: float
    spectrum: OrderSpectrum = field(repr=False, compare=False)


@dataclass(frozen=True)
class Screening:
    """What `screen` found.

    Attributes
    ----------
    status : "fault"; or else "invalid" if a channel could not be judged; or else "clear"
    findings : worst first
    faint : real lines that are too small to be findings, largest first
    rpm : the mean running speed, as refined; NaN if it never ran
    is_refined : whether the vibration confirmed that speed
    judged : the share of the recording that was running, and could be screened
    skipped : the faults that the recording is too short, or too slowly sampled, to show, and why
    invalid : the channels that are no measurement, and why
    """

    status: str
    findings: list[Finding]
    faint: list[Finding]
    rpm: float
    is_refined: bool
    judged: float
    skipped: dict[str, str]
    invalid: dict[int, str]

    @property
    def severity(self) -> float:
        """That of the worst finding, or of the largest faint line, or 0."""
        return max((one.severity for one in self.findings + self.faint), default=0.0)
