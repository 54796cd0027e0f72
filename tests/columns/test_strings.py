"""What the columns assume about pyarrow. Run these before raising its upper bound in pyproject.toml."""

import re
from pathlib import Path

import numpy as np
import pyarrow.compute
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import _compute

import streamkit
from streamkit.columns.strings import Spans, as_bytes, join


def test_the_private_names_in_use_are_the_public_ones():
    sources = "".join(path.read_text() for path in Path(streamkit.__file__).parent.rglob("*.py"))
    options_classes = set(re.findall(r'compute\(.*"(\w+Options)"', sources))
    assert "TakeOptions" in options_classes
    for name in ["call_function", *options_classes]:
        assert getattr(_compute, name) is getattr(pyarrow.compute, name)


@given(st.binary(max_size=40), st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40))))
def test_join_copies_ranges_that_overlap_or_go_backwards(data, ranges):
    pieces = [data[start : start + length] for start, length in ranges]
    starts = np.array([min(start, len(data)) for start, _ in ranges], np.int32)
    spans = Spans(as_bytes(data), starts, np.array(list(map(len, pieces)), np.int32))
    joined = join(spans, b"-", spans).to_arrow()
    joined.validate(full=True)
    assert joined.to_pylist() == [piece + b"-" + piece for piece in pieces]
