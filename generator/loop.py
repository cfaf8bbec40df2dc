"""What the generator knows of a loop. generator/loops/__init__.py lists them all."""

from collections.abc import Callable
from dataclasses import dataclass

from generator.arch import Arch
from generator.fields import Fields
from generator.kernel import Kernel


@dataclass(frozen=True)
class Loop:
    keys: tuple[str, ...]  # of its parameter sets, besides `types`
    types: tuple[str, ...]  # the names that `types` may list
    expand: Callable[[Fields, Arch, str], Kernel]  # for one type; refuses an illegal set through the fields
    needs_wgmma: bool = False

    def runs_on(self, arch: Arch) -> bool:
        return arch.has.wgmma or not self.needs_wgmma
