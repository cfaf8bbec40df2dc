"""Typed reading of a TOML table, with errors that name the file, the key and the rule."""

import difflib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn


class SpecError(Exception):
    """A fault in an architecture's file, or a pack's."""

    def __init__(self, message: str, rule: str = "") -> None:
        super().__init__(message)
        self.rule = rule or message  # without the place and the value


class LimitError(SpecError):
    """A parameter set needs more of something than the architecture has."""


def nearest(word: str, known: Collection[str]) -> str:
    """The end of a message about an unknown word."""
    close = difflib.get_close_matches(word.lower(), list(known), n=1)
    return f"did you mean '{close[0]}'?" if close else f"known: {', '.join(sorted(known))}"


def is_count(value: object) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value > 0


@dataclass(frozen=True)
class Fields:
    values: Mapping[str, Any]
    where: str  # the file, then the path to this table

    def refuse(self, key: str, rule: str, kind: type[SpecError] = SpecError) -> NoReturn:
        shown = f"{key} = {self.values[key]!r}" if key in self.values else key
        raise kind(f"{self.where}: {shown}: {rule}", f"{key}: {rule}")

    def require(self, condition: bool, key: str, rule: str) -> None:
        if not condition:
            self.refuse(key, rule)

    def require_room(self, condition: bool, key: str, rule: str) -> None:
        """For a rule that depends on the limits: an inherited set that breaks it is shrunk or left out."""
        if not condition:
            self.refuse(key, rule, LimitError)

    def allow_only(self, keys: Collection[str]) -> None:
        for key in self.values:
            if key not in keys:
                raise SpecError(f"{self.where}: unknown key '{key}': {nearest(key, keys)}")

    def get(self, key: str, default: Any = None) -> Any:
        value = self.values.get(key, default)
        self.require(value is not None, key, "this key is required")
        return value

    def count(self, key: str, default: int | None = None) -> int:
        value = self.get(key, default)
        self.require(is_count(value), key, "must be a positive integer")
        return int(value)

    def flag(self, key: str) -> bool:
        value = self.get(key, False)
        self.require(isinstance(value, bool), key, "must be true or false")
        return bool(value)

    def shape(self, key: str, length: int, default: tuple[int, ...] | None = None) -> tuple[int, ...]:
        value = self.get(key, default)
        fits = isinstance(value, list | tuple) and len(value) == length and all(map(is_count, value))
        self.require(fits, key, f"must be a list of {length} positive integers")
        return tuple(value)

    def text(self, key: str, default: str | None = None) -> str:
        value = self.get(key, default)
        self.require(isinstance(value, str), key, "must be a string")
        return str(value)

    def choice(self, key: str, known: Collection[str], default: str | None = None) -> str:
        value = self.text(key, default)
        self.require(value in known, key, nearest(value, known))
        return value

    def choices(self, key: str, known: Collection[str]) -> list[str]:
        values = self.get(key)
        self.require(isinstance(values, list) and len(values) > 0, key, "must be a list of names")
        for value in values:
            self.require(isinstance(value, str) and value in known, key, nearest(str(value), known))
        return list(values)

    def table(self, key: str) -> "Fields":
        value = self.get(key, {})
        self.require(isinstance(value, dict), key, "must be a table")
        return Fields(value, f"{self.where}{'.' if ': ' in self.where else ': '}{key}")

    def tables(self, key: str) -> list["Fields"]:
        values = self.get(key)
        fits = isinstance(values, list) and all(isinstance(value, dict) for value in values)
        self.require(fits, key, "must be a list of tables")
        return [Fields(value, f"{self.where}.{key}[{index}]") for index, value in enumerate(values)]
