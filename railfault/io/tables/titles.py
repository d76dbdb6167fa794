"""Column titles and the units in them."""

import re
import unicodedata

_MAX_TITLE = 200  # bounds the patterns' backtracking


def name_and_unit(title: str) -> tuple[str, str]:
    """From titles like "Height (mm)", "force [daN]", "time_s", "gradient / ‰" or "time in ms"."""
    title = re.sub(
        r"^[xy]:\s*", "", unicodedata.normalize("NFKC", title[:_MAX_TITLE]).strip().lower()
    )
    match = re.fullmatch(r"(.*?)\s*[\[({<]\s*(.*?)\s*[\])}>]", title) or re.fullmatch(
        r"(.*?)(?:\s+in\s+|[\s_/,]+)(mm/m|km/h|kmh|[kcm]?m|[mµμun]?s|sec|min|[k]?n|dan|hz|[‰%]|per(?:mille|cent))",
        title,
    )
    name, unit = match.groups() if match else (title, "")
    return re.sub(r"[\s_]+", " ", name).strip(), unit


def unit_as_written(title: str) -> str:
    unit = name_and_unit(title)[1]
    written = re.search(r"[\[(（]\s*([^\[(（]*?)\s*[\])）]$", title[-_MAX_TITLE:].strip())
    return (
        "" if unit in ("x", "y", "z") or "," in unit else written[1] if unit and written else unit
    )
