"""Trains a small GPT in plain PyTorch, and prints its losses and the time of a step.

It knows nothing of Gemmsmith. Run it with --save, then under `gemmsmith run` with --compare.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import torch
from torch import Tensor, distributed, nn
from torch.nn import functional

SIZES = {"vocabulary": 50257, "layers": 6, "width": 768, "context": 512, "batch": 8, "steps": 20}
HEAD_WIDTH = 64
WARM_UP_STEPS = 3
# The largest relative difference of a loss that counts as rounding.
TOLERANCES = {"f32": 1e-5, "tf32": 2**-11, "bf16": 2**-8}


class Result(TypedDict):
    losses: list[float]
    step_ms: float


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.qkv = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.mix = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor) -> Tensor:
        q, k, v = (
            part.unflatten(2, (-1, HEAD_WIDTH)).transpose(1, 2) for part in self.qkv(x).chunk(3, dim=2)
        )
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.mix(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Transformer(nn.Module):
    def __init__(self, vocabulary: int, layers: int, width: int, context: int) -> None:
        super().__init__()
        self.words = nn.Parameter(0.02 * torch.randn(vocabulary, width))
        self.positions = nn.Parameter(0.02 * torch.randn(context, width))
        self.body = nn.Sequential(*(Block(width) for _ in range(layers)), nn.LayerNorm(width))

    def forward(self, tokens: Tensor) -> Tensor:
        x = self.body(functional.embedding(tokens[:, :-1], self.words) + self.positions)
        logits = functional.linear(x, self.words)
        return functional.cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten())


def make_step(options: argparse.Namespace, dtype: str, tokens: Tensor) -> Callable[[], Tensor]:
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high" if dtype == "tf32" else "highest")
    with torch.device("cuda"):
        model: nn.Module = Transformer(options.vocabulary, options.layers, options.width, options.context)
    if distributed.is_initialized():
        model = nn.parallel.DistributedDataParallel(model)
    optimizer = torch.optim.AdamW(model.parameters(), lr=3e-4, fused=True, capturable=True)

    def step() -> Tensor:
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=dtype == "bf16", cache_enabled=False):
            loss = model(tokens)
        loss.backward()
        optimizer.step()
        return loss.detach()

    return step


def captured(step: Callable[[], Tensor]) -> Callable[[], Tensor]:
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = step()

    def replay(_keeps_the_model: object = step) -> Tensor:
        graph.replay()
        return loss

    return replay


def train(options: argparse.Namespace, dtype: str, mode: str, rank: int) -> Result:
    # Words follow Zipf's law, so there is something to learn.
    frequencies = 1 / torch.arange(1, options.vocabulary + 1)
    shape = (WARM_UP_STEPS + options.steps, options.batch, options.context + 1)
    generator = torch.Generator().manual_seed(rank)
    text = (
        torch.multinomial(frequencies, torch.Size(shape).numel(), True, generator=generator)
        .view(shape)
        .cuda()
    )
    tokens = text[0].clone()
    step = make_step(options, dtype, tokens)
    losses, seconds = [], []
    for index, batch in enumerate(text):
        if mode == "graph" and index == WARM_UP_STEPS:
            step = captured(step)
        start = time.perf_counter()
        tokens.copy_(batch)
        losses.append(step().item())
        seconds.append(time.perf_counter() - start)
    return {"losses": losses, "step_ms": 1000 * statistics.median(seconds[WARM_UP_STEPS:])}


def report(name: str, result: Result, earlier: Result | None, tolerance: float) -> bool:
    losses = result["losses"]
    line = f"{name}: loss {losses[0]:.5f} to {losses[-1]:.5f}, {result['step_ms']:.2f} ms a step"
    if earlier is None:
        print(line)
        return True
    errors = [abs(new / old - 1) for new, old in zip(losses, earlier["losses"], strict=True)]
    matches = all(error <= tolerance for error in errors)
    print(
        f"{line}, {earlier['step_ms'] / result['step_ms']:.2f} times as fast; "
        f"losses {'match to' if matches else 'DIFFER by'} {max(errors):.1e}"
    )
    return matches


def join_ranks() -> int:
    """Under torchrun. Ranks that share a GPU cannot use NCCL."""
    if "RANK" not in os.environ:
        return 0
    gpus = torch.cuda.device_count()
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    distributed.init_process_group("nccl" if int(os.environ["LOCAL_WORLD_SIZE"]) <= gpus else "gloo")
    return distributed.get_rank()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dtypes", nargs="+", choices=TOLERANCES, default=["f32", "bf16"])
    parser.add_argument("--modes", nargs="+", choices=["eager", "graph"], default=["eager"])
    for name, default in SIZES.items():
        parser.add_argument(f"--{name}", type=int, default=default, help=f"default: {default}")
    parser.add_argument("--save", type=Path, help="write the losses and times here")
    parser.add_argument("--compare", type=Path, help="fail unless the losses match those saved here")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    earlier = json.loads(options.compare.read_text()) if options.compare else None
    rank = join_ranks()
    torch.cuda.set_stream(torch.cuda.Stream())  # a graph's warm-up must not use the default stream
    results, passed = {}, True
    for dtype in options.dtypes:
        for mode in options.modes:
            name = f"{dtype} {mode}"
            results[name] = train(options, dtype, mode, rank)
            if rank == 0:
                passed &= report(name, results[name], earlier and earlier[name], TOLERANCES[dtype])
    if options.save and rank == 0:
        options.save.write_text(json.dumps(results))
    if distributed.is_initialized():
        distributed.destroy_process_group()
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
