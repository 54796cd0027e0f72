"""Reading a TOML table, with errors that say where and what."""

from collections.abc import Iterable
from typing import Any, TypeVar

from streamkit.errors import UsageError, did_you_mean

T = TypeVar("T")

_KINDS = {str: "a string in quotes", int: "a whole number", bool: "true or false", list: "a list", dict: "a table"}


class Table:
    def __init__(self, values: dict[str, Any], place: str) -> None:
        self.values = values
        self.place = place

    def error(self, message: str) -> UsageError:
        return UsageError(f"{self.place}: {message}")

    def allow_only(self, keys: Iterable[str]) -> None:
        allowed = list(keys)
        for key in self.values:
            if key not in allowed:
                advice = did_you_mean(key, allowed) or f" The keys here are {', '.join(allowed)}."
                raise self.error(f"unknown key `{key}`.{advice}")

    def get(self, key: str, kind: type[T]) -> T | None:
        value: T | None = self.values.get(key)
        if value is not None and type(value) is not kind:
            raise self.error(f"`{key}` must be {_KINDS[kind]}, not {value!r}.")
        return value

    def count(self, key: str, least: int) -> int | None:
        value = self.get(key, int)
        if value is not None and value < least:
            raise self.error(f"`{key}` must be at least {least}, not {value}.")
        return value

    def strings(self, key: str) -> list[str]:
        values = self._one_or_many(key)
        if not all(isinstance(value, str) for value in values):
            raise self.error(f"`{key}` must be a list of strings.")
        return values

    def tables(self, key: str) -> list["Table"]:
        values = self._one_or_many(key)
        if not all(isinstance(value, dict) for value in values):
            raise self.error(f"`{key}` must be a table, as in {key} = {{ ... }}.")
        return [Table(value, f"{self.place}, {key}") for value in values]

    def settings(self, key: str) -> dict[str, str]:
        """A table of names and values. An unquoted dotted name, which TOML nests, is joined again."""
        settings: dict[str, str] = {}
        inner = Table(self.get(key, dict) or {}, f"{self.place}, {key}")
        for name, value in inner.values.items():
            if isinstance(value, dict):
                settings |= {f"{name}.{rest}": text for rest, text in inner.settings(name).items()}
            elif isinstance(value, list):
                raise inner.error(f"`{name}` must be one value, not a list.")
            else:
                settings[name] = str(value).lower() if isinstance(value, bool) else str(value)
        return settings

    def _one_or_many(self, key: str) -> list[Any]:
        value = self.values.get(key, [])
        return value if isinstance(value, list) else [value]
