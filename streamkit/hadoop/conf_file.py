"""Hadoop's XML configuration files: those that -conf names, and a site's."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree import ElementTree

from streamkit.errors import UsageError
from streamkit.hadoop.aliases import NEW_NAMES
from streamkit.hadoop.configuration import java_trim
from streamkit.hadoop.paths import SCHEME, local_path


class Setting(NamedTuple):
    value: str
    is_final: bool
    file: str


def read_files(paths: Iterable[str]) -> dict[str, Setting]:
    """Return the files' properties. A later value wins unless an earlier is final, and a missing file is skipped."""
    settings: dict[str, Setting] = {}
    for path in filter(os.path.exists, paths):
        for name, setting in _read([path]):
            earlier = settings.get(name, Setting("", False, path))
            if not earlier.is_final:
                settings[name] = setting if setting.value else earlier._replace(is_final=setting.is_final)
    return {name: setting for name, setting in settings.items() if setting.value}


def write_file(path: Path, properties: Mapping[str, str], base: Path | None = None) -> None:
    root = _parse(str(base)) if base else ElementTree.Element("configuration")
    for name, value in properties.items():
        element = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(element, "name").text = name
        ElementTree.SubElement(element, "value").text = value
    ElementTree.ElementTree(root).write(path, "utf-8")


def _parse(path: str) -> ElementTree.Element:
    try:
        return ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise UsageError(f"{path} is not a Hadoop configuration file: {error}.") from None


def _read(paths: list[str]) -> Iterator[tuple[str, Setting]]:
    """Read the last of `paths`. The others are the files that include it."""
    if any(os.path.samefile(path, paths[-1]) for path in paths[:-1]):
        raise UsageError(f"{paths[-1]} includes itself.")
    root = _parse(paths[-1])
    for element in root.iter():  # Hadoop ignores namespaces.
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
    return _properties(root, paths)


def _properties(element: ElementTree.Element, paths: list[str]) -> Iterator[tuple[str, Setting]]:
    if element.tag == "property":
        name, value, final = (element.findtext(tag) or element.get(tag, "") for tag in ("name", "value", "final"))
        if name := java_trim(name):
            yield NEW_NAMES.get(name, name), Setting(value, final == "true", paths[-1])
    elif element.tag == "include" and (href := element.get("href")):
        path = unquote(local_path(href)) if SCHEME.match(href) else os.path.join(os.path.dirname(paths[-1]), href)
        if os.path.exists(path):
            yield from _read([*paths, path])
            return
        if element.find("fallback") is None:
            raise UsageError(f"{paths[-1]} includes {href}, which does not exist.")
    for child in element:
        yield from _properties(child, paths)
