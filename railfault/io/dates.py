"""Puts recordings in the order of time."""

import re
from datetime import UTC, datetime

from railfault.io.manifest import ManifestEntry

# Year first, with any separators or none: 2004.02.12.10.32.39, 20240131_1200, 2024-01-31.
_DATE_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)\D?(\d\d)\D?(\d\d)(?:\D?(\d\d)\D?(\d\d)(?:\D?(\d\d))?)?(?!\d)"
)


def as_date(text: str) -> datetime:
    """From ISO 8601. A time with a zone becomes UTC."""
    try:
        date = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(f"{text!r} is not a date such as 2024-01-31 or 2024-01-31T12:00") from None
    return date if date.tzinfo is None else date.astimezone(UTC).replace(tzinfo=None)


def in_time_order(
    entries: list[ManifestEntry], *, by_name: bool
) -> tuple[list[ManifestEntry], list[datetime] | None]:
    """By the entries' `time`, or by dates in all of their names.

    With neither, they stay as they are or, `by_name`, are sorted with numbers in order.
    """
    undated = [entry.name for entry in entries if entry.time is None]
    if 0 < len(undated) < len(entries):
        raise ValueError(f"{undated[0]} has no time, but others do; add it")
    found = [_date_in(e.name) if e.time is None else as_date(e.time) for e in entries]
    dates = [date for date in found if date is not None]
    if len(dates) < len(entries):
        return sorted(entries, key=_numbers_in_order) if by_name else entries, None
    pairs = sorted(zip(dates, entries, strict=True), key=lambda p: (p[0], _numbers_in_order(p[1])))
    return [entry for _, entry in pairs], sorted(dates)


def _date_in(name: str) -> datetime | None:
    matches = _DATE_IN_NAME.findall(name)
    try:
        return datetime(*(int(part) for part in matches[-1] if part)) if matches else None  # type: ignore[arg-type]
    except ValueError:
        return None


def _numbers_in_order(entry: ManifestEntry) -> list[tuple[int, str]]:
    parts = re.split(r"(\d+)", entry.name)
    return [(int(part), "") if part.isdecimal() else (0, part) for part in parts]
