"""Follows docs/targets.md: one short file outside the tree becomes kernels that pass `verify`."""

import json
import re
from pathlib import Path

from built import ROOT, configure, run

KERNELS = ("*_mma_bf16_*_i16x8x8_*", "*_simt_f32_32x32x*", "*_records_f16_int4_128x8x*")


def test_the_invented_architecture_of_the_docs(tmp_path: Path) -> None:
    (text,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/targets.md").read_text(), re.DOTALL)
    assert len(text.splitlines()) < 40
    arch, sources, build = tmp_path / "tiny.toml", tmp_path / "sources", tmp_path / "build"
    arch.write_text(text)

    run(ROOT / "tools/gemmsmith-generate", f"--arch={arch}", f"--out={sources}")
    assert max(row["shared_bytes"] for row in json.loads((sources / "manifest.json").read_text())) <= 32768

    quickest = "-DCMAKE_BUILD_TYPE=Debug"
    configure(ROOT, build, f"-DGEMMSMITH_ARCHS={arch}", f"-DGEMMSMITH_KERNELS={';'.join(KERNELS)}", quickest)
    run("cmake", "--build", build, "--target", "gemmsmith_cli", "gemmsmith_sim_tiny")
    report = run(build / "bin/gemmsmith", "verify", "--device=sim:tiny", "--rounds=1")
    for loop in ("mma", "simt", "records"):
        assert re.search(rf"(?m)^passed .* tiny_{loop}_", report), report
