"""Numbers that stay exact where they can, know when they are not, and never grow past a fixed size."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal, Overflow, Subnormal
from fractions import Fraction

from apps.agents.tools.base import ToolError

MAX_DIGITS = 400
MAX_EXPONENT = 10**6
OUT_OF_RANGE = f"A number is too large or too small: the limit is {MAX_DIGITS} digits."

_TOO_LONG = 10**MAX_DIGITS
_WORKING = Context(prec=34, Emax=MAX_DIGITS - 1, Emin=-MAX_DIGITS, traps=[Overflow, Subnormal])
_TRUSTED = Context(prec=28)
_SHOWN = Context(prec=16, rounding=ROUND_HALF_UP)


@dataclass(frozen=True, slots=True)
class Number:
    value: Fraction
    exact: bool = True

    def __str__(self) -> str:
        if self.exact:
            # A denominator made of twos and fives divides a power of ten.
            places = self.value.denominator.bit_length()
            scaled, remainder = divmod(self.value.numerator * 10**places, self.value.denominator)
            if not remainder:
                return f"{Decimal(f'{scaled}e-{places}'):f}".rstrip("0").rstrip(".")
        shown = _decimal(self.value, _SHOWN).normalize(_SHOWN)
        approximation = f"approximately {shown:{'f' if -10 < shown.adjusted() < _SHOWN.prec else 'e'}}"
        return f"{self.value} ({approximation})" if self.exact else approximation


def bounded(value: Fraction, exact: bool = True) -> Number:
    """A fraction too long to keep, such as 360 months of interest, goes on as an approximation."""
    if exact and abs(value.numerator) < _TOO_LONG and value.denominator < _TOO_LONG:
        return Number(value)
    return _approximate(lambda: _decimal(value, _WORKING))


def combine(operation: Callable[[Fraction, Fraction], Fraction | int], left: Number, right: Number) -> Number:
    exact = left.exact and right.exact
    steps = operation in (operator.floordiv, operator.mod)
    try:
        value = Fraction(operation(*(_settled(number) if steps else number.value for number in (left, right))))
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    if not exact and operation in (operator.add, operator.sub, operator.mod):
        # What is left of two nearly equal approximations is their error, unless that is too small to matter.
        error = max(abs(number.value) for number in (left, right) if not number.exact) / 10**_TRUSTED.prec
        if abs(value) < error * 10**_SHOWN.prec:
            if error > Fraction(1, 10**_SHOWN.prec):
                raise ToolError("Large approximate numbers cancel out here, and too few digits are left.")
            value = round(value, _SHOWN.prec)
    return bounded(value, exact)


def negate(number: Number) -> Number:
    return Number(-number.value, number.exact)


def power(base: Number, exponent: Number) -> Number:
    value, times, degree = base.value, exponent.value.numerator, exponent.value.denominator
    if abs(exponent.value) > MAX_EXPONENT:
        raise ToolError(f"An exponent is too large: the limit is {MAX_EXPONENT}.")
    if value == 0 and times < 0:
        raise ToolError("Division by zero.")
    if value < 0:
        if degree % 2 == 0:
            raise ToolError("An even root of a negative number is not a real number.")
        result = power(negate(base), exponent)
        return negate(result) if times % 2 else result
    exact = base.exact and exponent.exact
    top, bottom = _whole_root(value.numerator, degree), _whole_root(value.denominator, degree)
    if top is not None and bottom is not None:
        size = max(top, bottom)
        if size == 1 or abs(times) * math.log10(size) <= MAX_DIGITS:
            return bounded(Fraction(top, bottom) ** times, exact)
    return _approximate(lambda: _WORKING.power(_decimal(value, _WORKING), _decimal(exponent.value, _WORKING)))


def square_root(number: Number) -> Number:
    return power(number, Number(Fraction(1, 2)))


def absolute(number: Number) -> Number:
    return Number(abs(number.value), number.exact)


def floor(number: Number) -> Number:
    return Number(Fraction(math.floor(_settled(number))), number.exact)


def ceiling(number: Number) -> Number:
    return negate(floor(negate(number)))


def round_half_up(number: Number, places: Number | None = None) -> Number:
    """Halves go away from zero, as on a bill."""
    digits = places.value if places else Fraction(0)
    if digits.denominator != 1 or abs(digits) > 99:
        raise ToolError("The second argument of round must be a whole number from -99 to 99.")
    scale = Fraction(10) ** digits.numerator
    size = math.floor(abs(_settled(number)) * scale + Fraction(1, 2)) / scale
    return bounded(size if number.value >= 0 else -size, number.exact)


def smallest(*numbers: Number) -> Number:
    return min(numbers, key=lambda number: number.value)


def largest(*numbers: Number) -> Number:
    return max(numbers, key=lambda number: number.value)


def _decimal(value: Fraction, context: Context) -> Decimal:
    return context.divide(value.numerator, value.denominator)


def _approximate(compute: Callable[[], Decimal]) -> Number:
    try:
        return Number(Fraction(compute()), exact=False)
    except (Overflow, Subnormal):
        raise ToolError(OUT_OF_RANGE) from None


def _settled(number: Number) -> Fraction:
    """Without the last digits of an approximation, which would make floor(sqrt(2)^2) a 1."""
    return number.value if number.exact else Fraction(_decimal(number.value, _TRUSTED))


def _whole_root(number: int, degree: int) -> int | None:
    if degree == 1 or number < 2:
        return number
    if degree > number.bit_length():
        return None
    # Newton's method, from just above the root.
    root = int(math.exp(math.log(number) / degree) * (1 + 1e-9)) + 1
    while (closer := ((degree - 1) * root + number // root ** (degree - 1)) // degree) < root:
        root = closer
    return root if root**degree == number else None
