"""Read rows of user, time in seconds and page, in the forms in which people and spreadsheets save them."""

import re
from collections import namedtuple

from streamkit.task import count

Click = namedtuple("Click", ["user", "time"])

# Either field may be quoted, and the time may end in .0 or .00.
CLICK_ROW = re.compile(r' *"?(?P<user>[^\t"]+?)"? *([\t,;]) *"?(?P<time>[0-9]{1,18})(?:\.00?)?"? *(?:\2|$)')
# A row of totals has only a label and numbers. A user who is called Total has a page as well.
TOTALS_ROW = re.compile(r'[ "]*(\w+ |sub-?)?(totals?|sum)[ :"]*[\t,;][\d\s.,;"]*', re.IGNORECASE)


def read_clicks(lines):
    for line in lines:
        match = CLICK_ROW.match(line)
        if TOTALS_ROW.fullmatch(line):
            count("rows", "totals")
        elif match:
            count("rows", "read")
            yield Click(match["user"], int(match["time"]))
        elif line.strip("\t,; "):
            count("rows", "unreadable")
