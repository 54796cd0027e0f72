"""What a web page or a word processor does to a command line, which the shell then passes on as it is."""

import os
import re
from collections.abc import Sequence

_DASHES = re.compile("^-?[\u2010-\u2015\u2212]+(?=-?[A-Za-z])")
_ODD_SPACE = re.compile("[\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff]")
_OPENS = re.compile("(?:[\\w.-]+=)?[\u2018\u2019\u201c-\u201e]")
_CLOSING = ("\u2018", "\u2019", "\u201c", "\u201d")


def retyped(word: str) -> str:
    """Return a flag as it was before it was pasted."""
    return _DASHES.sub("-", next(iter(_ODD_SPACE.sub(" ", word).split()), ""))


def paste_fault(words: Sequence[str]) -> str:
    """Describe the first word that pasting has spoilt, if there is one. The name of a file is never spoilt."""
    for place, word in enumerate(words):
        if os.path.lexists(word):
            continue
        if _DASHES.match(word):
            return f"{word} starts with a typographic dash. Type a plain hyphen in its place, and in any like it."
        if (space := _ODD_SPACE.search(word)) and not re.match(r"[\w.-]+=\S*.$", word):
            shown = word.replace(space[0], f"<U+{ord(space[0]):04X}>")
            return f"{shown} holds a non-breaking or invisible space. Type the command's spaces again."
        if re.fullmatch(r"[ \t]+(-\w+)?", word):
            return "A backslash is followed by a blank. It must be the last character of its line, or be taken out."
        if re.fullmatch(r"[^=]*\r", word):
            return "A line of the command ends in CRLF. Convert the script that holds it with dos2unix."
        if opened := _OPENS.match(word):
            rest = [word[opened.end() :], *words[place + 1 :]]
            if any(each.endswith(_CLOSING) for each in rest):
                return f"The quotes at {word} are curly, so the shell keeps them as text. Type straight ones: ' or \"."
    return ""
