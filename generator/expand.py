"""From an architecture's parameter sets to kernels."""

import importlib
import pkgutil

from generator import loops
from generator.arch import Arch
from generator.fields import Fields, SpecError
from generator.kernel import Kernel


def check_limits(kernel: Kernel, arch: Arch, fields: Fields) -> None:
    threads = arch.limits.threads_per_block
    fields.require(
        kernel.threads <= threads, "tile", f"needs {kernel.threads} threads; the limit is {threads}"
    )
    available = arch.shared_bytes_for(1 if kernel.sized_at_launch else kernel.blocks_per_sm)
    fields.require(
        kernel.shared_bytes <= available,
        "stages" if "stages" in fields.values else "tile",
        f"needs {kernel.shared_bytes} bytes of shared memory; a block may have {available}",
    )


def expand_arch(arch: Arch) -> list[Kernel]:
    """Every kernel of the file. A loop's own keys are the defaults of its `sets`."""
    arch.loops.allow_only([module.name for module in pkgutil.iter_modules(loops.__path__)])
    kernels: dict[str, Kernel] = {}
    for loop in arch.loops.values:
        module = importlib.import_module(f"{loops.__name__}.{loop}")
        section = arch.loops.table(loop)
        section.allow_only([*module.KEYS, "types", "sets"])
        for own in section.tables("sets"):
            own.allow_only([*module.KEYS, "types"])
            fields = Fields({**section.values, **own.values}, own.where)
            for type_name in fields.choices("types", module.TYPES):
                kernel: Kernel = module.expand(fields, arch, type_name)
                check_limits(kernel, arch, fields)
                if kernel.name in kernels:
                    raise SpecError(f"{own.where}: {kernel.name} is listed twice")
                kernels[kernel.name] = kernel
    if not any(kernel.is_gemm for kernel in kernels.values()):
        raise SpecError(f"{arch.loops.where}: lists no GEMM kernel")
    return list(kernels.values())
