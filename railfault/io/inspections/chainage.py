"""Chainage that is written as kilometres and metres: 0+0879,50 or K12+345."""

import re

from railfault.io.tables.layout import CHAINAGE


def chainage_in_metres(text: str) -> float | None:
    """None if the text is not of that form."""
    match = CHAINAGE.fullmatch(text)
    if match is None:
        return None
    kilometres, metres = (float(part.replace(",", ".")) for part in match.groups())
    return 1000 * kilometres + (-metres if match[1].startswith("-") else metres)


def may_count_hundreds(texts: list[str]) -> bool:
    """Survey stations such as 12+34.5 count hundreds, so never have three digits after the plus."""
    stations = {text.partition("+")[0] for text in texts}
    has_two_digits = re.compile(r"[^.,]*\+\s*\d\d([.,]\d+)?").fullmatch
    return len(stations) > 1 and all(map(has_two_digits, texts))
