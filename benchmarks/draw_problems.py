#!/usr/bin/env python3
"""Writes a suite of problems that nothing was tuned to, for `gemmsmith bench`.

Each family gets layers of public models and random shapes, some with beta, padding, a batch or an epilogue.
"""

import argparse
import csv
import math
import random
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields

# Width, the outputs of Q, K and V together, the inner width of the MLP, and the vocabulary.
MODELS = {
    "bert_large": (1024, 3072, 4096, 30522),
    "gpt2_xl": (1600, 4800, 6400, 50257),
    "whisper_large": (1280, 3840, 5120, 51866),
    "falcon_7b": (4544, 4672, 18176, 65024),
    "gemma2_2b": (2304, 4096, 9216, 256000),
    "gemma2_9b": (3584, 8192, 14336, 256000),
    "llama2_13b": (5120, 15360, 13824, 32000),
    "llama3_1b": (2048, 3072, 8192, 128256),
    "llama3_70b": (8192, 10240, 28672, 128256),
    "phi3_mini": (3072, 9216, 8192, 32064),
    "qwen2_1.5b": (1536, 2048, 8960, 151936),
    "qwen2_7b": (3584, 4608, 18944, 152064),
    "smollm_135m": (576, 960, 1536, 49152),
}

# The bits of A, B and D, and the operations that an H100 issues in a microsecond.
TYPES = {
    "bf16": (16, 16, 16, 947e6),
    "f16": (16, 16, 16, 904e6),
    "e4m3": (8, 8, 16, 1847e6),
    "s8": (8, 8, 32, 1945e6),
    "s4": (4, 4, 32, 1945e6),
    "b1": (1, 1, 32, 15629e6),
    "w4a16": (4, 16, 16, 904e6),
    "tf32": (32, 32, 32, 485e6),
    "f32": (32, 32, 32, 947e6 / 6),
    "f64": (64, 64, 64, 68e6),
    "cf16": (32, 32, 32, 904e6 / 4),
    "cf32": (64, 64, 64, 947e6 / 24),
    "cf64": (128, 128, 128, 68e6 / 4),
}
BYTES_PER_US = 3.06e6
LONGEST_FLOOR_US = 600  # a longer problem teaches nothing more


@dataclass
class Problem:
    name: str
    type: str
    m: int
    n: int
    k: int
    batch: int = 1
    transa: str = "T"
    transb: str = "N"
    beta: int = 0
    lda: int = 0
    ldb: int = 0
    ldd: int = 0
    bias: str = "none"
    activation: str = "none"

    def floor_us(self) -> float:
        a, b, d, rate = TYPES[self.type]
        bits = (a * self.m + b * self.n) * self.k + d * self.m * self.n * (1 + self.beta)
        return 1 + self.batch * max(2 * self.m * self.n * self.k / rate, bits / 8 / BYTES_PER_US)


Draw = Callable[[str], Problem]
Span = tuple[int, int]


def size(span: Span, grains: tuple[int, ...] = (1,)) -> int:
    value = round(math.exp(random.uniform(*map(math.log, span))))
    grain = random.choice([grain for grain in grains if 2 * grain <= value] or grains[:1])
    return -(-value // grain) * grain


ROUND, ROUNDER, ANY = (8, 16, 64, 128, 256), (32, 64, 128, 256), (1,)


def layer(tokens: Span, grains: tuple[int, ...] = ROUND, *, trains: bool = False) -> Draw:
    def draw(type_name: str) -> Problem:
        model = random.choice(list(MODELS))
        width, qkv, inner, words = MODELS[model]
        parts = {"qkv": (qkv, width), "out": (width, width), "up": (inner, width), "down": (width, inner)}
        if type_name in ("bf16", "f32", "tf32"):
            parts["logits"] = (words, width)
        part = random.choice(list(parts))
        (outputs, inputs), count = parts[part], size(tokens, grains)
        passes = {
            "": (outputs, count, inputs, 1, "T", "N"),
            "_dgrad": (inputs, count, outputs, 1, "N", "N"),
            "_wgrad": (inputs, outputs, count, 1, "N", "T"),
        }
        suffix = random.choice(["", *passes]) if trains else ""
        return Problem(f"{model}_{part}{suffix}", type_name, *passes[suffix])

    return draw


def shape(
    m: Span, n: Span, k: Span, batch: Span = (1, 1), grains: tuple[int, ...] = ROUND, layouts: str = ""
) -> Draw:
    def draw(type_name: str) -> Problem:
        sides = random.sample([size(m, grains), size(n, grains)], 2)
        transa, transb = random.choice((layouts or "TN NN NN NT TT").split())
        if type_name.startswith("c") and transa == "T" and random.random() < 0.5:
            transa = "C"
        return Problem("random", type_name, sides[0], sides[1], size(k, grains), size(batch), transa, transb)

    return draw


def general(grains: tuple[int, ...]) -> list[Draw]:
    large = shape((512, 8192), (512, 8192), (256, 8192), grains=grains)
    return [
        large,
        large,
        shape((32, 1024), (32, 1024), (32, 2048), grains=grains),
        shape((2048, 200000), (8, 256), (16, 2048), grains=grains),
        shape((16, 512), (16, 512), (4096, 131072), grains=grains),
        shape((64, 1024), (32, 1024), (32, 1024), (2, 256), grains),
    ]


def narrow(layouts: str = "TN") -> list[Draw]:
    return [shape((256, 16384), (64, 8192), (256, 16384), grains=ROUNDER, layouts=layouts)]


TRAINING, DECODING = layer((256, 16384), trains=True), layer((1, 128), (1, 8, 16))
SERVING = [layer((256, 8192)), DECODING]

# Each family's share of the draws, types, and kinds of shape.
FAMILIES: dict[str, tuple[int, str, list[Draw]]] = {
    "dense": (10, "bf16 bf16 f16", [TRAINING] * 5 + general(ROUND)),
    "decode": (5, "bf16 bf16 f16", [DECODING] * 3 + [shape((256, 32768), (8, 128), (256, 16384))]),
    "unaligned": (4, "bf16 f16", [*general(ANY), shape((100, 32768), (1, 32), (100, 16384), grains=ANY)]),
    "small_batched": (3, "bf16 f32 f64 cf32 cf64", [shape((2, 64), (1, 64), (2, 64), (1000, 10**6), ANY)]),
    "fp8": (2, "e4m3", SERVING + narrow()),
    "int8": (2, "s8", SERVING + narrow()),
    "int8_any_layout": (1, "s8", narrow("NN NT TT")),
    "int4": (1, "s4", SERVING + narrow()),
    "binary": (1, "b1", [shape((256, 65536), (64, 8192), (1024, 262144), grains=(128,), layouts="TN")]),
    "int4_weights": (1, "w4a16", [layer((1, 2048), ANY)]),
    "tf32": (3, "tf32", [TRAINING, *general(ROUND), general(ANY)[0]]),
    "f32": (3, "f32", [TRAINING, DECODING, *general(ROUND), general(ANY)[0]]),
    "f64": (2, "f64", [*general(ROUND), general(ANY)[0]]),
    "cf16": (1, "cf16", general(ROUND)),
    "cf32": (1, "cf32", general(ROUND)),
    "cf64": (1, "cf64", general(ROUND)),
}


def add_features(problem: Problem) -> None:
    """Only those that cuBLAS has for the type, so that the problem keeps its peer."""
    if problem.type not in ("e4m3", "s4", "b1", "w4a16") and random.random() < 0.15:
        problem.beta = 1
    if problem.type not in ("cf16", "w4a16") and min(problem.m, problem.k) > 64 and random.random() < 0.15:
        padding = 128 * random.choice((1, 2, 8, 24)) // TYPES[problem.type][0]
        problem.lda = padding + (problem.m if problem.transa == "N" else problem.k)
        problem.ldb = padding + (problem.k if problem.transb == "N" else problem.n)
        problem.ldd = padding + problem.m
    if problem.type in ("bf16", "f16") and problem.batch == 1 and random.random() < 0.15:
        problem.bias = f"rows:{problem.type}"
        problem.activation = random.choice(("none", "relu", "gelu-tanh"))


def draw_problem(family: str) -> Problem:
    _, types, kinds = FAMILIES[family]
    kind, type_name = random.choice(kinds), random.choice(types.split())
    while (problem := kind(type_name)).floor_us() > LONGEST_FLOOR_US:
        pass
    add_features(problem)
    return problem


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--count", type=int, default=410, help="default: 410")
    options = parser.parse_args()
    random.seed(options.seed)
    turns = [family for family, (share, _, _) in FAMILIES.items() for _ in range(share)]
    table = csv.DictWriter(sys.stdout, ["family", *(field.name for field in fields(Problem)), "floor_us"])
    table.writeheader()
    for index in range(options.count):
        family = turns[index % len(turns)]
        problem = draw_problem(family)
        problem.name += f"_{index}"
        table.writerow({"family": family, **asdict(problem), "floor_us": f"{problem.floor_us():.2f}"})


if __name__ == "__main__":
    main()
