"""From an architecture's parameter sets to kernels."""

import dataclasses
import itertools

from generator.arch import Arch
from generator.arch_file import InheritedSet
from generator.fields import Fields, LimitError, SpecError
from generator.kernel import Kernel
from generator.loop import Loop
from generator.loops import LOOPS

FEWEST_STAGES = 2


def check_limits(kernel: Kernel, arch: Arch, fields: Fields) -> None:
    limits = arch.limits
    fields.require_room(
        kernel.threads <= limits.threads_per_block,
        "tile",
        f"needs {kernel.threads} threads; the limit is {limits.threads_per_block}",
    )
    most_blocks = min(limits.blocks_per_sm, limits.threads_per_sm // kernel.threads)
    fields.require_room(
        kernel.blocks_per_sm <= most_blocks,
        "blocks_per_sm",
        f"an SM holds at most {most_blocks} blocks of {kernel.threads} threads",
    )
    available = arch.shared_bytes_for(1 if kernel.sized_at_launch else kernel.blocks_per_sm)
    fields.require_room(
        kernel.shared_bytes <= available,
        "stages" if "stages" in fields.values else "tile",
        f"needs {kernel.shared_bytes} bytes of shared memory; a block may have {available}",
    )


def expand_set(loop: Loop, fields: Fields, arch: Arch, type_name: str) -> Kernel:
    kernel = loop.expand(fields, arch, type_name)
    check_limits(kernel, arch, fields)
    return dataclasses.replace(kernel, listed_type=type_name, portable=not loop.needs_wgmma)


def fit_set(loop: Loop, fields: Fields, arch: Arch, type_name: str) -> Kernel | None:
    """Gives up stages, then blocks for each SM, until the kernel fits. None if it never does."""
    least = {"blocks_per_sm": 1, "stages": FEWEST_STAGES}
    ladders = {
        key: range(fields.count(key), min(fields.count(key), least[key]) - 1, -1)
        for key in least
        if key in fields.values
    }
    for values in itertools.product(*ladders.values()):
        lowered = Fields({**fields.values, **dict(zip(ladders, values, strict=True))}, fields.where)
        try:
            return expand_set(loop, lowered, arch, type_name)
        except LimitError:
            continue
    return None


def expand_loop(arch: Arch, name: str) -> list[Kernel]:
    """A loop's own keys are the defaults of its `sets`."""
    loop = LOOPS[name]
    section = arch.loops.table(name)
    section.allow_only([*loop.keys, "types", "sets", "more_sets"])
    section.require("more_sets" not in section.values, "more_sets", "must be a list of tables")
    if not loop.runs_on(arch):
        raise SpecError(f"{section.where}: needs has.wgmma; `loops.{name} = false` removes the loop")
    kernels: dict[str, Kernel] = {}
    listed: set[str] = set()
    for own in section.tables("sets"):
        own.allow_only([*loop.keys, "types"])
        inherited = isinstance(own.values, InheritedSet)
        fields = Fields({**section.values, **own.values}, own.where + (" (inherited)" if inherited else ""))
        for type_name in fields.choices("types", loop.types):
            kernel = (fit_set if inherited else expand_set)(loop, fields, arch, type_name)
            if kernel is None:
                continue
            if kernel.name in listed:
                raise SpecError(f"{own.where}: {kernel.name} is listed twice")
            if not inherited:
                listed.add(kernel.name)
            kernels[kernel.name] = kernel
    return list(kernels.values())


def expand_arch(arch: Arch) -> list[Kernel]:
    arch.loops.allow_only(LOOPS)
    kernels = [kernel for name in arch.loops.values for kernel in expand_loop(arch, name)]
    if not any(kernel.is_gemm for kernel in kernels):
        raise SpecError(f"{arch.loops.where}: lists no GEMM kernel")
    return kernels
