#!/usr/bin/env python3
"""Times grouped bf16 products beside PyTorch's `_grouped_mm`, in one process and on the same tensors."""

import argparse
import ctypes
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

SHAPES = ("8x512x14336x4096", "128x32x1536x2048", "64x256x2048x1408")
COLD_BYTES = 200e6  # of weights that are read before any is read again
SAMPLE_US = 2000
SAMPLES = 7
BF16, AXIS_M = 2, 1  # as in gemmsmith.h


class Matrix(ctypes.Structure):
    _fields_ = (("opaque", ctypes.c_int64 * 32),)


class Problem(ctypes.Structure):
    _fields_ = (("opaque", ctypes.c_int64 * 205),)


class Gemmsmith:
    def __init__(self, path: Path) -> None:
        self.library = lib = ctypes.CDLL(str(path))
        size, pointer = ctypes.c_int64, ctypes.c_void_p
        for function, result, arguments in (
            (lib.gms_row_major, Matrix, (pointer, ctypes.c_int, size, size, size)),
            (lib.gms_col_major, Matrix, (pointer, ctypes.c_int, size, size, size)),
            (lib.gms_batched, Matrix, (Matrix, size)),
            (lib.gms_product, Problem, (Matrix, Matrix, Matrix)),
            (lib.gms_grouped, Problem, (Problem, ctypes.c_int, pointer, size)),
            (lib.gms_gemm, ctypes.c_int, (pointer, ctypes.POINTER(Problem), pointer)),
            (lib.gms_last_error, ctypes.c_char_p, ()),
        ):
            function.restype, function.argtypes = result, arguments
        self.context = pointer()
        self.check(lib.gms_open(ctypes.byref(self.context), None))

    def check(self, status: int) -> None:
        if status:
            sys.exit(self.library.gms_last_error().decode())

    def grouped_mm(self, x: torch.Tensor, weights: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        lib, (groups, k, n), tokens = self.library, weights.shape, len(x)
        y = x.new_empty(tokens, n)
        product = lib.gms_product(
            lib.gms_row_major(x.data_ptr(), BF16, tokens, k, k),
            lib.gms_batched(lib.gms_col_major(weights.data_ptr(), BF16, k, n, k), k * n),
            lib.gms_row_major(y.data_ptr(), BF16, tokens, n, n),
        )
        problem = lib.gms_grouped(product, AXIS_M, ends.data_ptr(), groups)
        self.check(lib.gms_gemm(self.context, problem, torch.cuda.current_stream().cuda_stream))
        return y


def group_ends(groups: int, each: int, uneven: bool) -> torch.Tensor:
    """Uneven groups draw each token's expert from exponentially distributed popularities."""
    sizes = torch.full((groups,), each)
    if uneven:
        choices = torch.multinomial(torch.empty(groups).exponential_(), groups * each, replacement=True)
        sizes = torch.bincount(choices, minlength=groups)
    return sizes.cumsum(0).int().cuda()


def replay_us(graph: torch.cuda.CUDAGraph) -> float:
    """Then rests as long, or the GPU would throttle whoever comes next."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    graph.replay()
    end.record()
    end.synchronize()
    time.sleep(start.elapsed_time(end) / 1000)
    return 1000 * start.elapsed_time(end)


def capture(call: Callable[[int], object], calls: int) -> torch.cuda.CUDAGraph:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for i in range(calls):
            call(i)
    replay_us(graph)
    return graph


def race(contenders: list[Callable[[int], object]], sets: int) -> list[float]:
    """The median time of a call, from graphs of back-to-back calls that take turns."""
    round_us = replay_us(capture(contenders[0], sets))
    calls = sets * int(SAMPLE_US // round_us + 1)
    graphs = [capture(call, calls) for call in contenders]
    samples = [[replay_us(graph) / calls for graph in graphs] for _ in range(SAMPLES)]
    return [statistics.median(times) for times in zip(*samples, strict=True)]


def compare(gms: Gemmsmith, shape: str, uneven: bool) -> None:
    groups, each, n, k = map(int, shape.split("x"))
    torch.manual_seed(0)
    ends = group_ends(groups, each, uneven)
    sets = int(COLD_BYTES // (2 * n * k * len(ends[ends > 0].unique())) + 1)
    x = torch.randn(sets, groups * each, k, dtype=torch.bfloat16, device="cuda")
    weights = torch.randn(sets, groups, n, k, dtype=torch.bfloat16, device="cuda").transpose(2, 3)
    contenders = [
        lambda i: torch._grouped_mm(x[i % sets], weights[i % sets], ends),
        lambda i: gms.grouped_mm(x[i % sets], weights[i % sets], ends),
    ]
    torch.testing.assert_close(contenders[1](0), contenders[0](0), rtol=2**-7, atol=k * 2**-16)
    theirs, ours = race(contenders, sets)
    print(f"{shape:22}{'uneven' if uneven else 'even':8}{theirs:12.1f}{ours:14.1f}{theirs / ours:9.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libgemmsmith.so")
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="GROUPSxTOKENS_EACHxNxK")
    arguments = parser.parse_args()
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    gms = Gemmsmith(arguments.library.resolve())
    print(f"{'shape':22}{'groups':8}{'PyTorch us':>12}{'Gemmsmith us':>14}{'speedup':>9}")
    for shape in arguments.shapes:
        for uneven in (False, True):
            compare(gms, shape, uneven)


if __name__ == "__main__":
    main()
