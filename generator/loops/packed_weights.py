"""The records that the weights and records loops read, as templates/args/weights.h lays them out."""

from generator.fields import Fields

BAND_ROWS = 128
RECORD_ROW_BITS = 512
FINEST_GROUP = 32


def weight_bits(fields: Fields, k: int) -> int:
    """A tile's k is that of one record."""
    fields.require(k in (64, 128), "tile", "k must be 128, for 4-bit weights, or 64, for 8-bit ones")
    return RECORD_ROW_BITS // k


def record_room(k: int) -> int:
    """The bytes of the longest record, which has a scale and a zero point for each of the finest groups."""
    return BAND_ROWS * (RECORD_ROW_BITS // 8 + 4 * k // FINEST_GROUP)
