"""Numbers as Java reads and prints them."""

import numpy as np
import pytest

from streamkit.columns.numbers import format_floats, parse_longs
from streamkit.columns.strings import Strings
from streamkit.errors import DataError


def as_java_prints(value):
    if not np.isfinite(value):
        return "NaN" if np.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    if not value or type(value)(1e-3) <= abs(value) < 1e7:
        return np.format_float_positional(value, trim="0")
    digits, _, exponent = np.format_float_scientific(value, trim="0").partition("e")
    return f"{digits}E{int(exponent)}"


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_floats_of_every_size(kind):
    round_ones = [digits * 10.0**power for digits in (1, -1, 1.5, 9.99999, 1200.5) for power in range(-30, 30)]
    any_bits = np.frombuffer(np.random.default_rng(0).bytes(16_000), kind)
    values = np.concatenate([np.array([*round_ones, 0.0, -0.0, np.inf, -np.inf, np.nan], kind), any_bits])
    texts = format_floats(values)
    assert [texts.item(row).decode() for row in range(texts.size)] == list(map(as_java_prints, values))


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_the_exponent_changes_exactly_at_each_power_of_ten(kind):
    with np.errstate(over="ignore"):
        powers = np.array([float(f"1e{exponent}") for exponent in range(-324, 309)]).astype(kind)
    values = np.concatenate([powers, np.nextafter(powers, kind(0)), np.nextafter(powers, kind(np.inf))])
    texts = format_floats(values)
    assert [texts.item(row).decode() for row in range(texts.size)] == list(map(as_java_prints, values))


def test_whole_numbers_may_have_a_sign_and_must_fit_in_64_bits():
    texts = [b"0", b"+7", b"-007", b"9223372036854775807", b"-9223372036854775808"]
    assert parse_longs(Strings.of(texts).spans).tolist() == list(map(int, texts))
    with pytest.raises(DataError, match="does not fit in 64 bits"):
        parse_longs(Strings.of([b"9223372036854775808"]).spans)


@pytest.mark.parametrize("bad", [b"", b"-", b"+", b"x", b":", b"/", b"1x", b" 1", b"1.0", b"--1", b"+-1", b"1-"])
def test_a_value_that_is_no_number_is_named(bad):
    with pytest.raises(DataError, match="is not a whole number"):
        parse_longs(Strings.of([b"1", bad, b"2"]).spans)
