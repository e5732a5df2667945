"""A spreadsheet's number as its format code shows it, except that dates are ISO and nothing has an exponent."""

import math
import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache, partial

from openpyxl.styles.numbers import BUILTIN_FORMATS

Show = Callable[[float], str]

# Formats that a file names by number alone. Which currency 5 to 8 show depends on the computer, so none is claimed.
BUILT_IN: dict[int, str] = {
    **BUILTIN_FORMATS,
    **dict.fromkeys((5, 6, 41, 42), "#,##0"),
    **dict.fromkeys((7, 8, 43, 44), "#,##0.00"),
    **dict.fromkeys((27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58), "yyyy-mm-dd"),
    **dict.fromkeys((32, 33, 34, 35, 55, 56), "h:mm"),
}

_TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\!_*].|general|G/通用格式|.', re.IGNORECASE | re.DOTALL)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_DIGITS = frozenset("0#?")
_GENERAL = frozenset({"general", "g/通用格式", "@"})
_ROUNDING = Context(prec=1000, rounding=ROUND_HALF_UP)


def plain(number: float) -> str:
    """To the 15 digits that spreadsheets keep, which drops the noise of binary fractions."""
    if number.is_integer() and abs(number) < 2**53:
        return str(int(number))
    text = f"{number:.15g}"
    return f"{Decimal(text):f}" if "e" in text else text


@lru_cache(maxsize=1024)
def formatter(code: str, from_1904: bool = False) -> Show:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code or "General"):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    first = {token.lower() for token in sections[0]}
    if any(re.fullmatch(r"\[(h+|m+|s+)\]", token) for token in first):
        return _duration
    has_time = bool(first & {"h", "s"})
    if first & {"y", "d"} or ("m" in first and not has_time and not first & _DIGITS):
        return partial(_date, from_1904, has_time)
    if has_time:
        return _time
    shows = [_section(tokens) for tokens in sections[:3]]
    conditions = [next(filter(None, map(_CONDITION.fullmatch, tokens)), None) for tokens in sections[:3]]
    # A negative number shown only by its colour or by brackets would read as positive.
    has_minus = len(sections) > 1 and "-" in "".join(map(_literal, sections[1]))

    def show(number: float) -> str:
        if not math.isfinite(number):
            return "#NUM!"
        if any(conditions):
            for condition, section in zip(conditions, shows, strict=True):
                if not condition or _COMPARE[condition[1]](number, float(condition[2])):
                    return _signed(section, number)
            return plain(number)
        if number < 0 and has_minus:
            return shows[1](-number)
        return _signed(shows[2 if number == 0 and len(shows) > 2 else 0], number)

    return show


def _signed(show: Show, number: float) -> str:
    text = show(abs(number))
    return f"-{text}" if number < 0 and text != show(0.0) else text


def _literal(token: str) -> str:
    if token.startswith("[$"):
        return token[2:-1].partition("-")[0]
    if len(token) == 1:
        return token
    return {'"': token[1:-1], "\\": token[1:], "!": token[1:]}.get(token[0], "")


def _section(tokens: list[str]) -> Show:
    def text(part: list[str]) -> str:
        return "".join(_literal(token) for token in part if token != ",")

    places = [at for at, token in enumerate(tokens) if token in _DIGITS or token.lower() in _GENERAL]
    if not places:
        return lambda number: text(tokens).strip()
    start, end = places[0], places[-1] + 1
    if start and tokens[start - 1] == ".":
        start -= 1
    before, body, after = text(tokens[:start]), tokens[start:end], text(tokens[end:])
    if any(token.lower() in _GENERAL or token in ("E", "e", "/") for token in body):
        return lambda number: f"{before}{plain(number)}{after}".strip()

    point = body.index(".") if "." in body else len(body)
    whole, decimals = body[:point], [token for token in body[point:] if token in _DIGITS]
    scale = 2 * tokens.count("%") - 3 * tokens[end : end + 3].count(",")
    step, kept_decimals, least_digits = Decimal(1).scaleb(-len(decimals)), decimals.count("0"), whole.count("0")
    has_inner_text = any(token not in _DIGITS and token != "," for token in whole)

    def show(number: float) -> str:
        rounded = _ROUNDING.quantize(Decimal(plain(number)).scaleb(scale), step)
        digits, _, fraction = f"{rounded:f}".partition(".")
        digits = digits.zfill(least_digits)
        if has_inner_text:
            digits = _spread(digits, whole)
        elif "," in whole:
            digits = f"{int(digits):,}"
        fraction = fraction.rstrip("0").ljust(kept_decimals, "0")
        return f"{before}{digits}{'.' if fraction else ''}{fraction}{after}".strip()

    return show


def _spread(digits: str, pattern: list[str]) -> str:
    """Fills a pattern such as 000-0000 from the right."""
    left, shown = list(digits), []
    for token in reversed(pattern):
        if token in _DIGITS:
            shown.append(left.pop() if left else "")
        elif token != ",":
            shown.append(_literal(token))
    return "".join([*left, *reversed(shown)])


def _date(from_1904: bool, has_time: bool, days: float) -> str:
    # Spreadsheets count a 29 February 1900 that never was.
    epoch = datetime.fromisoformat("1904-01-01" if from_1904 else "1899-12-31" if days < 60 else "1899-12-30")
    if 0 <= days < 1 and not from_1904:
        return _duration(days) if days else "0"
    try:
        moment = epoch + timedelta(seconds=round(days * 86400))
    except (OverflowError, ValueError):
        return plain(days)
    return plain(days) if days < 0 else iso(moment, has_time)


def iso(moment: datetime, has_time: bool = False) -> str:
    if has_time or moment.hour or moment.minute or moment.second:
        return moment.isoformat(" ", "seconds" if moment.second else "minutes")
    return moment.date().isoformat()


def _time(days: float) -> str:
    return _duration(days if days <= 1 else days % 1)


def _duration(days: float) -> str:
    minutes, seconds = divmod(round(abs(days) * 86400), 60)
    return f"{'-' if days < 0 else ''}{minutes // 60:02}:{minutes % 60:02}" + (f":{seconds:02}" if seconds else "")
