"""Where an output's parts lie: at its top, or in folders such as `dt=2026-12-01`, as Hive and Spark lay them out."""

import re

REJECTS = "_rejects"
FOLDER_NAME = "[A-Za-z][A-Za-z0-9_]*"
VALUE_FOLDER = re.compile(f"{FOLDER_NAME}=[^/]+")


def is_part(name: str) -> bool:
    """Say whether a file is a part, given its path from the output's top."""
    *folders, own = name.split("/")
    return own.startswith("part-") and all(map(VALUE_FOLDER.fullmatch, folders))


def part_order(path: str) -> tuple[list[str], int, str]:
    """Return the key that sorts parts by folder, and then by number."""
    *folders, own = path.split("/")
    return folders, len(own), own
