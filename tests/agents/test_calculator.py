import operator
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apps.agents.tools.base import ToolError
from apps.agents.tools.calculator import calculate

ANSWERS = {
    "(111+222)*3": "999",
    "0.1+0.2": "0.3",
    "1-1": "0",
    "50*2": "100",
    "-1/1024": "-0.0009765625",
    "2**100": "1267650600228229401496703205376",
    "-2^2": "-4",
    "2^3^2": "512",
    "2^-2": "0.25",
    "7//2": "3",
    "7%4": "3",
    "7 % -2": "-1",
    "6×7÷2−1": "20",
    "（１２＋３．５）＊２＝？": "31",
    "{2*[1+(2+3)]}": "12",
    "2²": "4",
    "10⁻³": "0.001",
    "(1+1)¹⁰": "1024",
    "2²^3": "64",
    "200*15%": "30",
    "200*15%-5": "25",
    "200 * (1 - 15％)": "170",
    "1,234,567.5*2": "2469135",
    "sqrt(1,000,000)": "1000",
    "max(100,200)": "200",
    "min((1,000), 2000)": "1000",
    "007+08": "15",
    "1.5E3+2e-2+.5": "1500.52",
    "sqrt(2.25)+√4": "3.5",
    "(-27)^(2/3)": "9",
    "(10^120)^(1/40)": "1000",
    "ABS(-3)+floor(-1.5)+ceil(1.2)": "3",
    "round(2.5)": "3",
    "round(-2.5)": "-3",
    "round(2.675, 2)": "2.68",
    "round(1250, -2)": "1300",
    "1/3*3": "1",
    "2/3": "2/3 (approximately 0.6666666666666667)",
    "sqrt(2)": "approximately 1.414213562373095",
    "2^0.5*10": "approximately 14.14213562373095",
    "floor(sqrt(3)^2)": "approximately 3",
    "(1+0.049/12)^360": "approximately 4.336236886455043",
}
REFUSALS = {
    "1/0": "zero",
    "1%0": "zero",
    "0^-1": "zero",
    "sqrt(-4)": "negative",
    "9^9^9": "exponent",
    "10^400": "400 digits",
    "0.1^999999": "400 digits",
    "1e999999999": "400 digits",
    "9^399*9^399": "400 digits",
    "round(1, 10^9)": "round",
    "1+" * 300 + "1": "500 characters",
    "(" * 100 + "1" + ")" * 100: "nested",
    "-" * 400 + "1": "nested",
    "+".join(["2^.3"] * 50): "steps",
    "1,5+1": "comma",
    "0,125": "comma",
    "1,2345": "comma",
    "max(1,000,2)": "thousands",
    "max(1,200, 300)": "thousands",
    "abs(1, 2)": "at most 1",
    "(1+2": "ends too early",
    "(1+2]": "']'",
    "1 000": "'000'",
    "1.2.3": "'.3'",
    "1½": "'½'",
    "sin(1)": "'sin'",
    "__import__('os')": "'_'",
}


@pytest.mark.parametrize("expression", ANSWERS)
def test_answers(expression):
    assert calculate(expression) == ANSWERS[expression]


@pytest.mark.parametrize("expression", REFUSALS, ids=lambda expression: expression[:20])
def test_a_refusal_names_its_cause(expression):
    with pytest.raises(ToolError) as refusal:
        calculate(expression)
    assert REFUSALS[expression] in str(refusal.value)


OPERATORS = {"+": operator.add, "-": operator.sub, "×": operator.mul, "/": operator.truediv, "%": operator.mod}
literals = st.decimals(-1000, 1000, places=3).map(lambda number: (f"({number})", Fraction(number)))


def operations(operands):
    return (
        st.tuples(operands, st.sampled_from(list(OPERATORS)), operands)
        .filter(lambda parts: parts[2][1] != 0 or parts[1] not in "/%")
        .map(lambda parts: (f"({parts[0][0]}{parts[1]}{parts[2][0]})", OPERATORS[parts[1]](parts[0][1], parts[2][1])))
    )


@given(st.recursive(literals, operations, max_leaves=10))
def test_it_agrees_with_fractions(case):
    expression, value = case
    exact, _, approximation = calculate(expression).partition(" (approximately ")
    assert Fraction(exact) == value
    assert bool(approximation) == ("/" in exact)
    if approximation:
        assert abs(Fraction(Decimal(approximation.rstrip(")"))) / value - 1) < 1e-15


@given(st.integers(1, 10**9), st.integers(2, 40))
def test_whole_roots_are_exact_and_others_are_marked(root, degree):
    assert calculate(f"({root}^{degree})^(1/{degree})") == str(root)
    assert calculate(f"({root}^{degree}+1)^(1/{degree})").startswith("approximately")


PIECES = [*"0129.,e+-*/%^()[]²⁻√ ", "**", "//", "999", "1e399", "sqrt(", "round(", "max(", "floor("]


@given(st.text(max_size=30) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_short_answer_or_a_refusal(expression):
    try:
        answer = calculate(expression)
    except ToolError as refusal:
        answer = str(refusal)
    assert 0 < len(answer) < 2000


def test_approximations_give_no_wrong_digits():
    assert calculate("sqrt(3)^2//1") == "approximately 3"
    assert calculate("sqrt(2)^2-2") == "approximately 0"
    with pytest.raises(ToolError, match="cancel"):
        calculate("10^40+sqrt(2)-10^40")
