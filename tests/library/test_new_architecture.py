"""Follows docs/targets.md: one short file outside the tree becomes kernels that pass `verify`."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
CACHE = ROOT / os.environ.get("GEMMSMITH_BUILD", "build") / "CMakeCache.txt"
KERNELS = ("*_mma_bf16_*_i16x8x8_*", "*_simt_f32_32x32x*", "*_records_f16_int4_128x8x*")


def run(*command: str | Path) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_invented_architecture_of_the_docs(tmp_path: Path) -> None:
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/targets.md").read_text(), re.DOTALL)
    assert len(text.splitlines()) < 40
    arch, sources, build = tmp_path / "tiny.toml", tmp_path / "sources", tmp_path / "build"
    arch.write_text(text)

    run(sys.executable, ROOT / "tools/gemmsmith-generate", f"--arch={arch}", f"--out={sources}")
    assert max(row["shared_bytes"] for row in json.loads((sources / "manifest.json").read_text())) <= 32768

    settings = [
        f"GEMMSMITH_ARCHS={arch}",
        f"GEMMSMITH_KERNELS={';'.join(KERNELS)}",
        "CMAKE_BUILD_TYPE=Debug",  # the quickest to compile
        f"Python3_EXECUTABLE={sys.executable}",
        *re.findall(r"(?m)^GEMMSMITH_NVCC:.*", CACHE.read_text()),
    ]
    run("cmake", "-S", ROOT, "-B", build, "-G", "Ninja", *(f"-D{setting}" for setting in settings))
    run("cmake", "--build", build, "--target", "gemmsmith_cli", "gemmsmith_sim_tiny")
    report = run(build / "bin/gemmsmith", "verify", "--device=sim:tiny", "--rounds=1")
    for loop in ("mma", "simt", "records"):
        assert re.search(rf"(?m)^passed .* tiny_{loop}_", report), report
