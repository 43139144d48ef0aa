"""sprague's values as Python's. JSON makes an array of every collection, so the type tells which it was."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

_Reader = Callable[[Any], Any]
_TOKEN = re.compile(r"\w+|[][(){}]|:")
_AS_IN_JSON = {"int", "bool", "str", "char", "position", "outcome", "misere_form", "nothing", "_"}


class Record(SimpleNamespace):
    """A move, or the answer of a query such as `period` or `prove`.

    Its attributes are its fields. `str()` gives it as the command prints it.
    """

    __module__ = "sprague"
    text: str

    def __str__(self) -> str:
        return self.text


def to_python(encoded: str, ty: str) -> Any:
    return _reader(deque(_TOKEN.findall(ty)), hashable=False)(json.loads(encoded))


def _unchanged(value: Any) -> Any:
    return value


def _record(fields: dict[str, Any]) -> Record:
    # A move in an `every` game holds the move made in each part.
    if "turn" in fields:
        fields["turn"] = [_record(move) for move in fields["turn"]]
    return Record(**fields)


def _reader(tokens: deque[str], hashable: bool) -> _Reader:
    """Take one type from the front of the tokens. What stands in a set or a key must be hashable."""
    token = tokens.popleft()
    set_kind = frozenset if hashable else set
    if token == "[":
        [item] = _readers(tokens, "]", hashable)
        list_kind = tuple if hashable else list
        return list_kind if item is _unchanged else lambda items: list_kind(map(item, items))
    if token == "(":
        fields = _readers(tokens, ")", hashable)
        return lambda items: tuple(field(item) for field, item in zip(fields, items, strict=True))
    if token == "{":
        key = _reader(tokens, hashable=True)
        if tokens.popleft() == "}":
            return lambda items: set_kind(map(key, items))
        [value] = _readers(tokens, "}", hashable)
        return lambda entries: {key(k): value(v) for k, v in entries}
    if token == "grid":
        return lambda cells: set_kind(map(tuple, cells))
    if token == "range":
        return lambda ends: range(ends["start"], ends["end"])
    if token == "ruleset":
        tokens.popleft()
        _readers(tokens, ")", hashable)
        return _unchanged
    return _unchanged if token in _AS_IN_JSON else _record


def _readers(tokens: deque[str], closing: str, hashable: bool) -> list[_Reader]:
    readers = []
    while tokens[0] != closing:
        readers.append(_reader(tokens, hashable))
    tokens.popleft()
    return readers
