"""Where an output's parts lie: at its top, or in folders such as `dt=2026-12-01`, as Hive and Spark lay them out."""

import re

VALUE_FOLDER = re.compile(r"[A-Za-z][A-Za-z0-9_]*=[^/]+")
