"""Every loop, under the name that architecture files give it."""

from generator.loops import mma, pack, records, simt, skinny, small, support, weights, wgmma, wide

# Each has a gms_NAME_loop in the runtime.
MAIN_LOOPS = {
    "mma": mma.LOOP,
    "records": records.LOOP,
    "simt": simt.LOOP,
    "skinny": skinny.LOOP,
    "small": small.LOOP,
    "weights": weights.LOOP,
    "wgmma": wgmma.LOOP,
    "wide": wide.LOOP,
}
LOOPS = {**MAIN_LOOPS, "pack": pack.LOOP, **support.LOOPS}
