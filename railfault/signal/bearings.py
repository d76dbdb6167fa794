"""The frequencies at which a bearing's faults strike."""

import math

from railfault import _validation as check


def bearing_frequencies(
    n_balls: int,
    ball_diameter: float,
    pitch_diameter: float,
    *,
    rpm: float,
    contact_angle: float = 0.0,
) -> dict[str, float]:
    """Fault frequencies in Hz, for a turning inner ring and a fixed outer one.

    The diameters share any unit, and the angle is in degrees. ``"ball"`` is twice the
    ball's spin frequency, since its defect strikes both races. ``rpm=60`` gives orders.

    >>> round(bearing_frequencies(8, 2, 12, rpm=1500, contact_angle=15)["outer"], 2)
    83.9
    """
    n_balls = check.integer(n_balls, "n_balls", 2, 1000)
    size = check.positive(ball_diameter, "ball_diameter") / check.positive(
        pitch_diameter, "pitch_diameter"
    )
    if size >= 1:
        raise ValueError("ball_diameter must be less than pitch_diameter; are they swapped?")
    shaft = check.positive(rpm, "rpm") / 60
    ratio = size * math.cos(math.radians(check.number(contact_angle, "contact_angle", 0, 90)))
    return {
        "outer": shaft * n_balls / 2 * (1 - ratio),
        "inner": shaft * n_balls / 2 * (1 + ratio),
        "ball": shaft / size * (1 - ratio**2),
        "cage": shaft / 2 * (1 - ratio),
    }
