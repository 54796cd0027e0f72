"""The XML files that -conf names."""

import os
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from streamkit.errors import UsageError
from streamkit.job.aliases import NEW_NAMES
from streamkit.job.conf import java_trim
from streamkit.job.paths import SCHEME, local_path


class _Property(NamedTuple):
    name: str
    value: str
    is_final: bool


def read_files(names: list[str]) -> dict[str, str]:
    """A later value wins, unless an earlier one is final. Hadoop passes over a missing file."""
    values, final = {}, set()
    for path in filter(os.path.exists, map(local_path, names)):
        for name, value, is_final in _read([path]):
            if value and name not in final:
                values[name] = value
            if is_final:
                final.add(name)
    return values


def _read(paths: list[str]) -> Iterator[_Property]:
    """Read the last of `paths`. The others are the files that include it."""
    if any(os.path.samefile(path, paths[-1]) for path in paths[:-1]):
        raise UsageError(f"{paths[-1]} includes itself.")
    try:
        root = ElementTree.parse(paths[-1]).getroot()
    except ElementTree.ParseError as error:
        raise UsageError(f"{paths[-1]} is not a Hadoop configuration file: {error}.") from None
    for element in root.iter():  # Hadoop ignores namespaces.
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    return _properties(root, paths)


def _properties(element: ElementTree.Element, paths: list[str]) -> Iterator[_Property]:
    if element.tag == "property":
        name, value, final = (element.findtext(tag) or element.get(tag, "") for tag in ("name", "value", "final"))
        if name := java_trim(name):
            yield _Property(NEW_NAMES.get(name, name), value, final == "true")
    elif element.tag == "include" and (href := element.get("href")):
        path = unquote(local_path(href)) if SCHEME.match(href) else os.path.join(os.path.dirname(paths[-1]), href)
        if os.path.exists(path):
            yield from _read([*paths, path])
            return
        if element.find("fallback") is None:
            raise UsageError(f"{paths[-1]} includes {href}, which does not exist.")
    for child in element:
        yield from _properties(child, paths)
