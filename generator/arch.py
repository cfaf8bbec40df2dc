"""An architecture file: limits, instructions, and the parameter sets to expand."""

import re
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path

from generator.fields import Fields, SpecError, nearest

BUILT_IN = Path(__file__).parent / "archs"


@dataclass(frozen=True)
class Limits:
    shared_bytes_per_block: int
    shared_bytes_per_sm: int
    shared_bytes_reserved: int  # by the driver, for each block
    registers_per_sm: int
    threads_per_block: int
    blocks_per_cluster: int


@dataclass(frozen=True)
class Arch:
    name: str
    path: Path
    limits: Limits
    instructions: Fields
    loops: Fields

    def shared_bytes_for(self, blocks_per_sm: int) -> int:
        """What each block may have when this many share an SM."""
        share = self.limits.shared_bytes_per_sm // blocks_per_sm - self.limits.shared_bytes_reserved
        return min(share, self.limits.shared_bytes_per_block)


def find_arch(name_or_file: str) -> Path:
    if name_or_file.lower().endswith(".toml"):
        return Path(name_or_file).resolve()
    known = [path.stem for path in BUILT_IN.glob("*.toml")]
    if name_or_file not in known:
        raise SpecError(f"no architecture '{name_or_file}': {nearest(name_or_file, known)}")
    return BUILT_IN / f"{name_or_file}.toml"


def load_arch(name_or_file: str) -> Arch:
    path = find_arch(name_or_file)
    try:
        top = Fields(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise SpecError(f"{path}: {error}") from error
    top.allow_only(["name", "limits", "instructions", "loops"])
    name = top.text("name")
    top.require(re.fullmatch(r"[a-z]\w*", name, re.ASCII) is not None, "name", "must be like 'sm_90a'")
    limits = top.table("limits")
    keys = [limit.name for limit in fields(Limits)]
    limits.allow_only(keys)
    return Arch(name, path, Limits(*map(limits.count, keys)), top.table("instructions"), top.table("loops"))
