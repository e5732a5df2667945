"""The calculator tool: reads arithmetic as people write it. Its limits let it run on the event loop."""

import operator
import re
from collections import deque
from collections.abc import Callable
from fractions import Fraction

from apps.agents.tools import arithmetic
from apps.agents.tools.arithmetic import Number
from apps.agents.tools.base import Arguments, Tool, ToolContext, ToolError, text_argument

MAX_LENGTH = 500
MAX_DEPTH = 32
MAX_COSTLY_STEPS = 40

_LONG_NUMBER_BITS = 256
# Not NFKC, which would read 2² as 22 and 1½ as 11⁄2.
_PLAIN_FORMS = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans("×✕✖∗÷∕−–【】", "****//--[]")
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-")
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]+)?")
_GROUPED_NUMBER = re.compile(r"[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])(?:\.[0-9]*)?(?:e[+-]?[0-9]+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|{_SUPERSCRIPT.pattern}|[a-z]+|\*\*|//|\S")
# % is a remainder before an operand, as in 7%2 and 7 % -2, and a percent sign elsewhere, as in 15%-2.
_REMAINDER = re.compile(r"%\s*[0-9.a-z(\[{√]|(?<=\s)%\s*[+-]\S")

_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_SUMS = {"+": operator.add, "-": operator.sub}
_PRODUCTS = {"*": operator.mul, "/": operator.truediv, "//": operator.floordiv, "mod": operator.mod}
# The function, and the most arguments it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., Number], int]] = {
    "sqrt": (arithmetic.square_root, 1),
    "abs": (arithmetic.absolute, 1),
    "floor": (arithmetic.floor, 1),
    "ceil": (arithmetic.ceiling, 1),
    "round": (arithmetic.round_half_up, 2),
    "min": (arithmetic.smallest, MAX_LENGTH),
    "max": (arithmetic.largest, MAX_LENGTH),
}
_END = ""


def calculate(expression: str) -> str:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is too long: the limit is {MAX_LENGTH} characters.")
    text = expression.translate(_PLAIN_FORMS).lower().strip().rstrip("=? ")
    return str(_Parser(_tokens(text)).evaluate())


def _tokens(text: str) -> deque[str]:
    tokens: deque[str] = deque()
    in_argument_list = [False]  # one entry for each open bracket
    position = 0
    while match := _TOKEN.search(text, position):
        token = match[0]
        if grouped := _GROUPED_NUMBER.match(text, match.start()):
            if not in_argument_list[-1]:
                match, token = grouped, grouped[0].replace(",", "")
            elif ",0" in grouped[0] or re.search(r",\s", text):
                raise ToolError(f"{grouped[0]} could be one number or several. Leave out thousands separators.")
        elif token in _BRACKETS:
            in_argument_list.append(bool(tokens) and tokens[-1] in _FUNCTIONS and _FUNCTIONS[tokens[-1]][1] > 1)
        elif token in _BRACKETS.values() and len(in_argument_list) > 1:
            in_argument_list.pop()
        elif token == "%" and _REMAINDER.match(text, match.start()):
            token = "mod"
        tokens.append(token)
        position = match.end()
    tokens.append(_END)
    return tokens


class _Parser:
    """Recursive descent that computes as it reads. Precedence is Python's: -2^2 is -4, and 2^3^2 is 512."""

    def __init__(self, tokens: deque[str]) -> None:
        self._tokens = tokens
        self._depth = 0
        self._costly_steps = 0

    def evaluate(self) -> Number:
        result = self._sum()
        self._expect(_END)
        return result

    def _sum(self) -> Number:
        result = self._product()
        while sign := self._take(*_SUMS):
            result = self._counted(arithmetic.combine(_SUMS[sign], result, self._product()))
        return result

    def _product(self) -> Number:
        result = self._signed()
        while sign := self._take(*_PRODUCTS):
            result = self._counted(arithmetic.combine(_PRODUCTS[sign], result, self._signed()))
        return result

    def _signed(self) -> Number:
        # Every kind of nesting passes through here.
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise ToolError(f"The expression is nested too deeply: the limit is {MAX_DEPTH} levels.")
        match self._take("+", "-", "√"):
            case "+":
                result = self._signed()
            case "-":
                result = arithmetic.negate(self._signed())
            case "√":
                result = self._counted(arithmetic.square_root(self._signed()))
            case _:
                result = self._power()
        self._depth -= 1
        return result

    def _power(self) -> Number:
        result = self._operand()
        if _SUPERSCRIPT.match(self._tokens[0]):
            exponent = Number(Fraction(int(self._tokens.popleft().translate(_SUPERSCRIPTS))))
            result = self._counted(arithmetic.power(result, exponent))
        if self._take("%"):
            result = arithmetic.bounded(result.value / 100, result.exact)
        if self._take("**", "^"):
            result = self._counted(arithmetic.power(result, self._signed()))
        return result

    def _operand(self) -> Number:
        token = self._tokens.popleft()
        if _NUMBER.match(token):
            return self._counted(_literal(token))
        if token in _BRACKETS:
            result = self._sum()
            self._expect(_BRACKETS[token])
            return result
        if token in _FUNCTIONS:
            return self._counted(self._call(token))
        raise _unexpected(token)

    def _call(self, name: str) -> Number:
        function, most = _FUNCTIONS[name]
        if not self._take("("):
            raise ToolError(f"{name} needs brackets, as in {name}(2).")
        arguments = [self._sum()]
        while self._take(","):
            arguments.append(self._sum())
        self._expect(")")
        if len(arguments) > most:
            raise ToolError(f"Too many arguments: {name} takes at most {most}.")
        return function(*arguments)

    def _counted(self, result: Number) -> Number:
        bits = max(result.value.numerator.bit_length(), result.value.denominator.bit_length())
        self._costly_steps += not result.exact or bits > _LONG_NUMBER_BITS
        if self._costly_steps > MAX_COSTLY_STEPS:
            raise ToolError(f"More than {MAX_COSTLY_STEPS} steps give long or approximate numbers. Split the work up.")
        return result

    def _take(self, *wanted: str) -> str | None:
        return self._tokens.popleft() if self._tokens[0] in wanted else None

    def _expect(self, wanted: str) -> None:
        if (token := self._tokens.popleft()) != wanted:
            raise _unexpected(token)


def _literal(token: str) -> Number:
    if abs(int(token.partition("e")[2] or 0)) > arithmetic.MAX_DIGITS:
        raise ToolError(arithmetic.OUT_OF_RANGE)
    return arithmetic.bounded(Fraction(int(token)) if token.isdigit() else Fraction(token))


def _unexpected(token: str) -> ToolError:
    if token == _END:
        return ToolError("The expression ends too early: a number or a closing bracket is missing.")
    if token == ",":
        return ToolError("Unexpected comma. Write decimals with a point, and leave out thousands separators.")
    if token.isalpha() and token not in (*_FUNCTIONS, *_PRODUCTS):
        return ToolError(f"Unknown name {token!r}. The functions are {', '.join(_FUNCTIONS)}.")
    return ToolError(f"Unexpected {token!r}. Check the operators and brackets around it.")


async def _run(arguments: Arguments, context: ToolContext) -> str:
    return calculate(text_argument(arguments, "expression"))


CALCULATOR = Tool(
    name="calculator",
    description="Exact arithmetic: + - * / // % ^, brackets, sqrt, abs, round, min, max, floor, ceil. 15% is 0.15.",
    parameters={"type": "object", "properties": {"expression": {"type": "string"}}, "required": ["expression"]},
    run=_run,
)
