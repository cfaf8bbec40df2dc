"""The gemmsmith-pack command. It has CMake build a project that only calls gemmsmith_add_pack."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from generator.fields import SpecError
from generator.kernel_pack import Pack, load_pack

PROJECT = Path(__file__).parent.parent / "cmake/pack_project"


def parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="gemmsmith-pack", description="Build a kernel pack from a TOML file."
    )
    parser.add_argument("file", type=Path, help="see docs/packs.md")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for NAME.so (this one)")
    parser.add_argument("--arch", action="append", help="in place of the file's `archs`; may repeat")
    parser.add_argument("--count", action="store_true", help="say how many kernels there are, and stop")
    parser.add_argument("--simulator", action="store_true", help="also build them for the simulator")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)), help="compilers at once")
    parser.add_argument("--work", type=Path, help="keep the build here, so that the next one redoes less")
    parser.add_argument("-D", action="append", default=[], metavar="NAME=VALUE", help="a CMake variable")
    return parser.parse_args(arguments)


def build(pack: Pack, options: argparse.Namespace, work: Path) -> None:
    settings = {
        "PACK_FILE": pack.path.resolve(),
        "PACK_ARCHS": ";".join(str(arch.path) for arch in pack.archs),
        "PACK_SIMULATOR": "SIMULATOR" if options.simulator else "",
        "Python3_EXECUTABLE": sys.executable,
    }
    flags = [f"-D{name}={value}" for name, value in settings.items()] + [f"-D{flag}" for flag in options.D]
    configure = ["cmake", "-S", str(PROJECT), "-B", str(work), "-G", "Ninja", *flags]
    subprocess.run(configure, check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["cmake", "--build", work, "--parallel", str(options.jobs)], check=True)
    options.out.mkdir(parents=True, exist_ok=True)
    twins = [f"{pack.name}.sim_{arch.name}.so" for arch in pack.archs if options.simulator]
    for name in (*twins, f"{pack.name}.so"):
        # A running program may have the old file mapped, so it is replaced and not overwritten.
        Path(shutil.copy(work / name, options.out / f"{name}.new")).replace(options.out / name)


def main(arguments: list[str] | None = None) -> int:
    options = parse(arguments)
    try:
        pack = load_pack(options.file, options.arch)
        print(pack.summary(), flush=True)
        if not options.count:
            pack.require_loadable()
            with tempfile.TemporaryDirectory(prefix="gemmsmith-pack-") as temporary:
                build(pack, options, options.work or Path(temporary))
            print(f"Wrote {options.out / pack.name}.so")
    except (SpecError, OSError) as error:
        print(f"gemmsmith-pack: {error}", file=sys.stderr)
        return 2 if isinstance(error, SpecError) else 1
    except subprocess.CalledProcessError:
        print(f"gemmsmith-pack: {options.file} was not built", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
