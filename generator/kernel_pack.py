"""A kernel pack: the kernels that a user's file asks for. docs/packs.md describes the file."""

import dataclasses
import re
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from generator.arch import MAX_NAME_LENGTH, Arch, load_arch
from generator.arch_file import find_file, read_toml
from generator.expand import expand_arch, expand_set
from generator.expression import NEED_A_LIBRARY, Epilogue, read_epilogue
from generator.fields import Fields, SpecError
from generator.input_types import ACCUMULATORS, serves
from generator.kernel import Kernel
from generator.loops import LOOPS, MAIN_LOOPS
from generator.ranges import combinations

USUAL_ARCH = "sm_90a"
MOST_KERNELS = 1024  # in all of a process's packs, as in src/runtime/registry.h
NO_EPILOGUE = ("b1", "cf16", "cf32", "cf64")


@dataclass
class Pack:
    name: str
    path: Path
    archs: list[Arch]
    epilogue: Epilogue | None
    kernels: list[Kernel] = field(default_factory=list)
    illegal: Counter[str] = field(default_factory=Counter)  # how many combinations broke each rule

    def require_loadable(self) -> None:
        if len(self.kernels) > MOST_KERNELS:
            raise SpecError(
                f"{self.path}: has {len(self.kernels)} kernels; a process can load {MOST_KERNELS}"
            )

    def summary(self) -> str:
        counts = Counter(f"{kernel.arch} {kernel.loop}" for kernel in self.kernels)
        lines = [f"{self.path.name} expands to {len(self.kernels)} kernels"]
        lines += [f"{count:6}  {group}" for group, count in counts.items()]
        lines += [f"{count:6}  left out: {rule}" for rule, count in self.illegal.most_common()]
        return "\n".join(lines)


def names_in(top: Fields, key: str, default: list[str] | None = None) -> list[str]:
    value = top.get(key, default)
    names = [value] if isinstance(value, str) else value
    fits = isinstance(names, list) and all(isinstance(name, str) for name in names)
    top.require(fits and (names != [] or default == []), key, "must be a list of names")
    return list(dict.fromkeys(names))


def expand_ranges(pack: Pack, name: str, ranges: Fields, types: list[str]) -> list[Kernel]:
    """A combination that breaks a rule is left out, but some must be legal."""
    if name not in MAIN_LOOPS:
        raise SpecError(f"{ranges.where}: is not a main loop")
    loop = MAIN_LOOPS[name]
    ranges.allow_only([*loop.keys, "types"])
    served = [type_name for type_name in loop.types if serves(name, type_name, types)]
    ranges.require(bool(served), "types", f"the loop multiplies none of {types}; it has {list(loop.types)}")
    served = ranges.choices("types", served) if "types" in ranges.values else served
    archs = [arch for arch in pack.archs if loop.runs_on(arch)]
    if not archs:
        raise SpecError(f"{ranges.where}: needs has.wgmma, which none of the pack's architectures has")
    kernels: list[Kernel] = []
    refusals: list[SpecError] = []
    for fields in combinations(ranges):
        for arch in archs:
            for type_name in served:
                try:
                    kernels.append(expand_set(loop, fields, arch, type_name))
                except SpecError as error:
                    refusals.append(error)
    if not kernels:
        others = f" (and the {len(refusals) - 1} other combinations are illegal too)" if refusals[1:] else ""
        raise SpecError(f"{refusals[0]}{others}")
    pack.illegal.update(f"{name}." + re.sub(r"needs \d+", "needs too many", error.rule) for error in refusals)
    return kernels


def listed_kernels(pack: Pack, sections: Fields, types: list[str]) -> list[Kernel]:
    """A loop's own keys are the defaults of its `sets`, or else the only set."""
    sections.allow_only(LOOPS)
    kernels: list[Kernel] = []
    for loop in sections.values:
        section = sections.table(loop)
        defaults = {key: value for key, value in section.values.items() if key != "sets"}
        for own in section.tables("sets") if "sets" in section.values else [Fields({}, section.where)]:
            kernels += expand_ranges(pack, loop, Fields({**defaults, **own.values}, own.where), types)
    return kernels


def borrowed_kernels(top: Fields, built_in: list[Kernel]) -> list[Kernel]:
    patterns = names_in(top, "kernels", [] if top.table("loops").values else ["*"])
    for pattern in patterns:
        found = any(fnmatchcase(kernel.name, pattern) for kernel in built_in)
        top.require(found, "kernels", f"'{pattern}' matches no built-in kernel of these types")
    return [kernel for kernel in built_in if any(fnmatchcase(kernel.name, pattern) for pattern in patterns)]


def companions(built_in: list[Kernel], arch: Arch, types: list[str]) -> list[Kernel]:
    """What else must have the epilogue: a kernel for every problem, and the one that adds split sums."""
    kernels: list[Kernel] = []
    for accumulator in dict.fromkeys(ACCUMULATORS[name] for name in types):
        own = [k for k in built_in if k.arch == arch.name and k.accumulator == accumulator]
        takes_all = [k for k in own if k.loop == "simt" and k.listed_type in (f"any{accumulator}", "f64")]
        kernels += sorted(takes_all, key=lambda kernel: abs(kernel.tile[0] - kernel.tile[1]))[:1]
        kernels += [kernel for kernel in own if kernel.loop == "reduce"]
    return kernels


def read_pack_epilogue(top: Fields, path: Path, archs: list[Arch], types: list[str]) -> Epilogue | None:
    if "epilogue" not in top.values:
        return None
    for name in types:
        top.require(name not in NO_EPILOGUE, "types", f"{name} cannot have an epilogue")
    section = top.table("epilogue")
    epilogue = read_epilogue(section, path)
    if any(arch.platform == "hip" for arch in archs):
        section.require(
            "f64" not in types or not epilogue.functions, "expression", "on AMD, f64 has no functions"
        )
        for name in epilogue.functions:
            section.require(name not in NEED_A_LIBRARY, "expression", f"on AMD there is no '{name}'")
    return epilogue


def read_name(top: Fields, path: Path) -> str:
    name = top.text("name", re.sub(r"[-. ]", "_", path.stem.lower()))
    top.require(
        re.fullmatch(r"[a-z0-9_]+", name) is not None and len(name) <= MAX_NAME_LENGTH and name != "none",
        "name",
        f"must be up to {MAX_NAME_LENGTH} small letters, digits and underscores, and not 'none'; "
        "without this key, it is the file's name",
    )
    return name


def load_pack(path: Path, arch_names: list[str] | None) -> Pack:
    """`arch_names` replace those of the file."""
    top = Fields(read_toml(path), str(path))
    top.allow_only(("name", "archs", "types", "kernels", "loops", "epilogue"))
    name = read_name(top, path)
    types = Fields({"types": names_in(top, "types")}, top.where).choices("types", ACCUMULATORS)
    try:
        own_archs = [str(find_file(arch, path.parent)) for arch in names_in(top, "archs", [USUAL_ARCH])]
    except SpecError as error:
        top.refuse("archs", str(error))
    archs = list({arch.name: arch for arch in map(load_arch, arch_names or own_archs)}.values())
    pack = Pack(name, path, archs, read_pack_epilogue(top, path, archs, types))

    built_in = [kernel for arch in archs for kernel in expand_arch(arch)]
    of_types = [k for k in built_in if k.is_gemm and serves(k.loop, k.listed_type, types)]
    kernels = borrowed_kernels(top, of_types) + listed_kernels(pack, top.table("loops"), types)
    if pack.epilogue:
        lacking = [k for k in kernels if k.plain_only or k.loop == "small"]
        pack.illegal.update(f"{kernel.loop}: has no room for an epilogue" for kernel in lacking)
        kernels = [kernel for kernel in kernels if kernel not in lacking]
        kernels += [kernel for arch in archs for kernel in companions(built_in, arch, types)]
    pack.kernels = list({k.name: dataclasses.replace(k, pack=name) for k in kernels}.values())
    taken = {kernel.name for kernel in built_in}.intersection(kernel.name for kernel in pack.kernels)
    top.require(not taken, "name", "makes a kernel's name that of a built-in one")
    return pack
