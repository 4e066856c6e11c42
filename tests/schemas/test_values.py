import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from moorage_schemas import limits
from moorage_schemas.values import held, parse_duration, parse_quantity, parse_time, written

seeded = settings(derandomize=True, deadline=None, database=None)


@pytest.mark.parametrize(
    ("value", "thousandths"),
    [
        (2, 2000),
        ("2", 2000),
        (0.25, 250),
        ("500m", 500),
        ("16Gi", 16 * 2**30 * 1000),
        ("1.5Ki", 1_536_000),
        ("1k", 1_000_000),
        ("2M", 2_000_000_000),
        ("1e3", 1_000_000),
        (".5", 500),
        (0.1 + 0.2, 300),
        (0.00001, 1),
        (0, 0),
    ],
)
def test_a_quantity_is_held_in_thousandths(value, thousandths):
    assert parse_quantity(value) == thousandths


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (-1, "negative"),
        ("-500m", "negative"),
        (10**15 + 1, "too large"),
        ("1e9999", "too large"),
        ("9Ei", "too large"),
        (float("nan"), "NaN"),
        (float("inf"), "infinity"),
        (True, "not a quantity"),
        ("16GB", "not a quantity"),
        ("1,5", "not a quantity"),
        ("", "not a quantity"),
        ("\u0663", "not a quantity"),
        ([1], "not a quantity"),
    ],
)
def test_a_bad_quantity_is_refused_with_its_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_quantity(value)


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        (90, 90),
        ("90", 90),
        (0.5, 0.5),
        ("90s", 90),
        ("15m", 900),
        ("1h30m", 5400),
        ("1H 30M", 5400),
        ("2d", 172_800),
        ("1.5h", 5400),
        ("250ms", 0.25),
        ("01:30:00", 5400),
        ("48:00:00", 172_800),
        ("1-12:00:00", 129_600),
    ],
)
def test_a_duration_is_read_in_each_spelling(value, seconds):
    assert parse_duration(value) == seconds * 1000


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ("1:30", "hours or minutes"),
        ("soon", "not a duration"),
        ("", "not a duration"),
        (-1, "negative"),
        ("99999d", "too large"),
    ],
)
def test_a_bad_duration_is_refused_with_its_cause(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_duration(value)


@pytest.mark.parametrize(
    "value",
    [
        1_000_000_000.5,
        "1000000000.5",
        "2001-09-09T01:46:40.5Z",
        "2001-09-09t03:46:40.500+02:00",
        "2001-09-09 01:46:40.5z",
    ],
)
def test_a_time_is_read_in_each_spelling(value):
    assert parse_time(value) == 1_000_000_000_500


@pytest.mark.parametrize(("value", "cause"), [("2001-09-09T01:46:40", "no zone"), ("01/02/2024", "not a time")])
def test_an_ambiguous_time_is_refused(value, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(value)


@seeded
@given(
    st.integers(0, limits.FRACTIONAL_QUANTITY * 1000) | st.integers(0, limits.QUEUE_QUANTITY).map(lambda n: n * 1000)
)
def test_what_is_written_reads_back_exactly(thousandths):
    assert held(written(thousandths)) == thousandths
    assert parse_quantity(written(thousandths), limits.QUEUE_QUANTITY) == thousandths


@seeded
@given(st.text("0123456789.+-eE:TZ dhmsGik", max_size=25) | st.floats() | st.integers())
def test_a_parser_gives_a_whole_number_within_its_limit_or_a_value_error(value):
    for parse in (parse_quantity, parse_duration, parse_time):
        try:
            thousandths = parse(value)
        except ValueError:
            continue
        assert type(thousandths) is int
        assert 0 <= thousandths <= limits.QUANTITY * 1000
