"""The wgmma loop's legality rules for types of under 16 bits, groups and lists."""

import json

import pytest
from conftest import NO_LOOPS, Generator

DEFAULTS = '[loops.wgmma]\ntypes = ["int8"]\ntile = [64, 64, 128]\nwarp = [64, 64]\nstages = 3\n'
INT4 = 'types = ["int4"]\n'
WIDE = "tile = [128, 128, 128]\nwarp = [64, 128]\n"


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("tile = [64, 64, 64]", "k must be 128"),
        ('types = ["b1"]', "k must be 1024"),
        ("tile = [64, 40, 128]", "n above 32 must be a multiple of 16"),
        ('math = "fast"', "only fp8 has a faster, less exact form"),
        ('types = ["fp8"]\ntile = [128, 256, 128]\nwarp = [64, 256]', "128 accumulators leave too few"),
        (INT4 + "tile = [128, 64, 256]", "int4 needs m = 64"),
        (INT4 + "tile = [64, 64, 256]\nstages = 4", "int4 needs a multiple of 3"),
    ],
)
def test_an_illegal_set(generator: Generator, keys: str, expected: str) -> None:
    assert expected in generator.refusal(f"{NO_LOOPS}{DEFAULTS}[[loops.wgmma.sets]]\n{keys}\n")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ("grouped = true", "with groups n must be 128 or 256"),
        (WIDE + "grouped = true\ncluster = [1, 2]", "only a pair along m"),
        (WIDE + "grouped = true\nlisted = true", "groups or lists, but not both"),
        (WIDE + "listed = true\ncluster = [2, 1]", "an SM to itself and no cluster"),
        ('listed = true\nschedule = "pingpong"', "the cooperative schedule"),
    ],
)
def test_an_illegal_set_for_groups_or_lists(generator: Generator, keys: str, expected: str) -> None:
    assert expected in generator.refusal(f"{NO_LOOPS}{DEFAULTS}[[loops.wgmma.sets]]\n{keys}\n")


@pytest.mark.parametrize(("rows", "fuses"), [(128, True), (192, False), (256, False)])
def test_only_warpgroups_whose_lanes_hold_every_rows_bias_fuse(
    generator: Generator, rows: int, fuses: bool
) -> None:
    keys = f'types = ["bf16"]\ntile = [{rows}, 32, 64]\nwarp = [{rows}, 32]'
    generator.names(f"{NO_LOOPS}{DEFAULTS}[[loops.wgmma.sets]]\n{keys}\n")
    (kernel,) = json.loads((generator.out / "manifest.json").read_text())
    assert kernel["plain_only"] != fuses
