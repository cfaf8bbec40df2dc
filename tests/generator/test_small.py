"""The small loop's legality rules."""

import pytest
from conftest import NO_LOOPS, Generator

DEFAULTS = '[loops.small]\ntypes = ["f64"]\npiece = [2, 2]\nthreads = 128\nblocks_per_sm = 8\n'
MMA = "instruction = [16, 8, 8]\n"


def small(keys: str, base: str = NO_LOOPS) -> str:
    return f"{base}{DEFAULTS}[[loops.small.sets]]\n{keys}\n"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("threads = 96", "threads = 96: must be a power of two from 32"),
        ("piece = [8, 8]", "piece = [8, 8]: a thread's sums must fit in 256 bytes"),
        (MMA + "piece = [24, 8]", "piece = [24, 8]: must be a multiple of the instruction's 16x8"),
    ],
)
def test_an_illegal_set(generator: Generator, keys: str, expected: str) -> None:
    assert expected in generator.refusal(small(keys))


def test_sums_in_another_order_are_refused(generator: Generator) -> None:
    by_columns = NO_LOOPS.replace(
        'row = "lane / 4 + i / 2 * 8", col = "lane % 4 * 2 + i % 2"',
        'row = "lane / 4 + i % 2 * 8", col = "lane % 4 * 2 + i / 2"',
    )
    assert "whole rows of the same columns" in generator.refusal(small(MMA + "piece = [16, 8]", by_columns))
