"""Values, on their way in and out."""

import array
import pickle
import re
from decimal import Decimal

import numpy as np
import pytest
import sprague

AWKWARD_TEXT = 'a "b" \\ \'c\' {d} #e\n\r\n\t\0\ufeff 石子 🎲"; print(1); "'


@pytest.mark.parametrize(
    "value",
    [
        2**53 + 1,
        2**63 - 1,
        -(2**63),
        True,
        "",
        AWKWARD_TEXT,
        [],
        [[], [-1, 2]],
        (1, "a", [False]),
        set(),
        {(1, 2), (0, 5)},
        {frozenset({1}), frozenset()},
        {},
        {"b": {2: [3]}, "a": {}},
        range(-(2**63), 2**63 - 1),
        {range(-3, -1): range(2)},
    ],
    ids=ascii,
)
def test_a_value_comes_back_as_it_went(s, value):
    s["x"] = value
    assert s["x"] == value
    assert type(s["x"]) is type(value)


class Seven:
    def __index__(self):
        return 7


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (np.arange(4).reshape(2, 2).T, "[[0, 2], [1, 3]]"),
        (np.array([2**63 - 1], dtype=np.uint64), "[9223372036854775807]"),
        (np.array([True, False]), "[true, false]"),
        ([np.int8(-3), Seven()], "[-3, 7]"),
        (np.True_, "true"),
        (array.array("i", [1, 2]), "[1, 2]"),
        (range(9, 0, -4), "[9, 5, 1]"),
    ],
)
def test_arrays_and_their_numbers_are_taken(s, value, printed):
    s["x"] = value
    assert s.eval("str(x)") == printed


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "kind", "words"),
    [
        (1e6, TypeError, "x is the float 1000000.0"),
        (np.ones((2, 2)), TypeError, "x[0][0] is the float 1.0"),
        (np.longdouble(1), TypeError, "x is "),
        ({"a": [1, None]}, TypeError, "x['a'][1] is None"),
        (np.ma.masked_equal([1, 2], 2), TypeError, "x[1] is None"),
        ({Decimal(1)}, TypeError, "(a member of x) is of type Decimal"),
        (b"ab", TypeError, "x is of type bytes"),
        ([(1,)], TypeError, "x[0] is a tuple of fewer than two items"),
        ([0, 2**63], OverflowError, "x[1] does not fit"),
        (np.uint64(2**63), OverflowError, "x does not fit"),
        ("\ud800", ValueError, "x holds a lone surrogate"),
        (holding_itself(), ValueError, "x holds itself"),
        (range(0, 10**30, 2), ValueError, "x would take over 16 MiB"),
        (np.broadcast_to(1, (10**6, 10**6)), ValueError, "x would take over 16 MiB"),
        ([1, "a"], sprague.Error, "str"),
    ],
    ids=lambda _: "",
)
def test_a_refusal_names_the_place_and_changes_nothing(s, value, kind, words):
    s["x"] = 5
    with pytest.raises(kind, match=re.escape(words)):
        s["x"] = value
    assert s["x"] == 5


@pytest.mark.parametrize("name", ["", "a b", "for", "x = 1; let y"])
def test_only_a_name_can_be_defined(s, name):
    with pytest.raises(sprague.Error, match="is not a name"):
        s[name] = 1


def test_only_a_name_can_be_read(s):
    with pytest.raises(KeyError, match="use eval"):
        s["1 + 1"]
    s["heaps"] = 1
    with pytest.raises(sprague.Error, match="did you mean `heaps`"):
        s["heap"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("'a'", "a"),
        ("{[1], [2, 3]}", {(1,), (2, 3)}),
        ("{([1], {2}): [{3}]}", {((1,), frozenset({2})): [{3}]}),
        ("(grid(1, 2), {grid(1, 1)})", ({(0, 0), (0, 1)}, {frozenset({(0, 0)})})),
        ("([Wythoff], Nim(3) + Nim(1), outcome(Nim(0)))", (["Wythoff"], "Nim(3) + Nim(1)", "P")),
        ("let nothing = 1", None),
    ],
)
def test_the_type_decides_the_form(s, source, expected):
    assert s.eval(source) == expected


# One value of each type that Python gets as plain data.
PLAIN_VALUES = {
    "-7": -7,
    "true": True,
    "'a'": "a",
    '"ab"': "ab",
    "1..3": range(1, 3),
    "grid(1, 2)": {(0, 0), (0, 1)},
    "Nim(1) + Nim(2)": "Nim(1) + Nim(2)",
    "misere(Nim(1))": "misere(Nim(1))",
    "Bash(3)": "Bash(3)",
    "outcome(Nim(1))": "N",
    "misere_form(Nim(2))": "2",
    "misere_form(Nim(2) + Nim(2))": "{2, 3}",
    "(1, 'a')": (1, "a"),
    "[1]": [1],
    "{1}": {1},
}


def frozen(value):
    if isinstance(value, set):
        return frozenset(value)
    return tuple(value) if isinstance(value, list) else value


@pytest.mark.parametrize(("source", "expected"), PLAIN_VALUES.items())
def test_every_plain_type_arrives_alone_and_in_every_collection(s, source, expected):
    s.run(f"let x = {source}")
    assert s["x"] == expected
    assert type(s["x"]) is type(expected)
    assert s.eval("([(x, 0)], {0: x})") == ([(expected, 0)], {0: expected})
    assert s.eval("({x}, {x: 0})") == ({frozen(expected)}, {frozen(expected): 0})


@pytest.mark.parametrize(
    ("source", "field", "expected"),
    [
        ("winning_move(Nim(3))", "after", "Nim(0)"),
        ("verify(Nim(3))", "positions", 4),
        ("period(Bash(2))", "length", 3),
        ("prove(Bash(2))", "proved", True),
        ("guess(Bash(2))", "clause", "formula sg -> n % 3"),
        ("dag(Nim(2))", "edges", 3),
        ("genus(Nim(2))", "exponents", [2, 0]),
        ("quotient(Nim, 2)", "order", 6),
        ("loopy_sg(Nim(2))", "value", 2),
    ],
)
def test_every_record_arrives_alone_and_in_every_collection(s, source, field, expected):
    s.run(f"let x = {source}")
    record = s["x"]
    assert getattr(record, field) == expected
    assert s.eval("([x], {0: x})") == ([record], {0: record})


def test_items_made_on_demand_arrive_as_a_list(s):
    assert s.eval("subsets(0..1)") == [[], [0]]


def test_moves_and_reports_are_records(s):
    [move], period, turn = s.run("winning_moves(Nim(3)); period(Kayles); winning_move(every([Nim(1), Nim(1)]))")
    assert (move.name, move.args, move.after) == ("take", {"k": 3}, "Nim(0)")
    assert (period.start, period.proved, str(period)) == (71, True, "period 12 from heap 71 (proved)")
    assert [move.part for move in turn.turn] == [0, 1]
    assert pickle.loads(pickle.dumps(period)) == period


def test_values_follow_their_axes(s):
    axes = range(9, 0, -2), np.array([3, 0, 3])
    found = s.values("Wythoff", *axes)
    assert found.dtype == np.int64
    assert found.tolist() == [[s.eval(f"sg(Wythoff({a}, {b}))") for b in axes[1]] for a in axes[0]]
    assert s.values("Nim", range(2**62, 2**62 + 2)).tolist() == [2**62, 2**62 + 1]
    assert s.values("Wythoff", range(2), []).shape == (2, 0)


def test_values_take_any_ruleset_or_function(s):
    s["n0"] = 2
    assert s.values("Bash(n0)", range(5)).tolist() == [0, 1, 2, 0, 1]
    assert s.values("misere(Nim)", range(3)).tolist() == [1, 0, 2]
    assert s.values("fn(a, b, c) = Nim(a) + Nim(b) + Nim(c)", [1], [2], [3, 4]).tolist() == [[[0, 7]]]


def test_values_refuse_axes_that_do_not_fit(s):
    with pytest.raises(sprague.Error, match="Wythoff"):
        s.values("Wythoff", range(3))
    with pytest.raises(TypeError, match="axis 2 must be"):
        s.values("Wythoff", range(3), [0.5])
    with pytest.raises(TypeError, match="give a range"):
        s.values("Nim")
