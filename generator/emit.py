"""Writes the sources, the registry and the manifests."""

import hashlib
import json
from pathlib import Path

import jinja2

from generator.arch import Arch
from generator.kernel import Kernel, dimensions
from generator.kernel_pack import Pack
from generator.loops import MAIN_LOOPS

ROOT = Path(__file__).parent.parent
TEMPLATES = ROOT / "templates"
# What a kernel pack and the library must agree on.
INTERFACE = (ROOT / "src/runtime/registry.h", *sorted(TEMPLATES.glob("args/*.h")))


def write_if_changed(path: Path, text: str) -> None:
    """Leaves an unchanged file's time alone, so that builds stay incremental."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def template_environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["dimensions"] = dimensions
    environment.filters["entries"] = lambda table: vars(table).items()
    return environment


def manifest_row(kernel: Kernel) -> dict[str, object]:
    row = {key: value for key, value in vars(kernel).items() if key not in ("label", "derived", "headers")}
    return {"name": kernel.name, "source": f"{kernel.name}.cu", **row}


def cost_lines(arch: Arch) -> list[str]:
    """The measured constants that lie beside the architecture's file, if it has any."""
    path = arch.path.with_suffix(".costs")
    return path.read_text(encoding="utf-8-sig").splitlines() if path.exists() else []


def pack_cost_lines(pack: Pack) -> list[str]:
    """A pack's kernel starts from the constants of its built-in twin."""
    rows = [line.partition(" ") for arch in pack.archs for line in cost_lines(arch)]
    names = {kernel.name for kernel in pack.kernels}
    own = [f"{name}_{pack.name} {rest}" for name, _, rest in rows if f"{name}_{pack.name}" in names]
    return ["gemmsmith-costs 1", *own]


def interface_hash() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in INTERFACE)).hexdigest()[:16]


def remove_dropped_sources(kernels: list[Kernel], out: Path) -> None:
    """Removes only what an earlier run wrote: such a source is named in the manifest."""
    manifest = out / "manifest.json"
    listed = manifest.read_text(encoding="utf-8") if manifest.exists() else ""
    names = {kernel.name for kernel in kernels}
    for source in out.glob("*.cu"):
        if source.stem not in names and f'"{source.name}"' in listed:
            source.unlink()


def emit(archs: list[Arch], kernels: list[Kernel], out: Path, pack: Pack | None = None) -> None:
    remove_dropped_sources(kernels, out)
    environment = template_environment()
    by_name = {arch.name: arch for arch in archs}
    epilogue = pack.epilogue if pack else None
    if epilogue:
        text = environment.get_template("custom_expression.h.j2").render(pack=pack, epilogue=epilogue)
        write_if_changed(out / "custom_expression.h", text)
    for arch in archs:
        write_if_changed(
            out / arch.name / "target.h",
            environment.get_template("target.h.j2").render(arch=arch, epilogue=epilogue),
        )
    for kernel in kernels:
        values = {"kernel": kernel, "arch": by_name[kernel.arch], **kernel.derived}
        write_if_changed(
            out / f"{kernel.name}.cu", environment.get_template(f"{kernel.loop}.cu.j2").render(values)
        )
    for header in {header.name: header for kernel in kernels for header in kernel.headers}.values():
        write_if_changed(out / header.name, environment.get_template(header.template).render(header.values))

    gemm_first = sorted(kernels, key=lambda kernel: not kernel.is_gemm)
    costs = pack_cost_lines(pack) if pack else [line for arch in archs for line in cost_lines(arch)]
    registry = {
        "archs": archs,
        "kernels": gemm_first,
        "costs": [json.dumps(line + "\n", ensure_ascii=False) for line in costs],
        "pack": pack,
        "epilogue": epilogue,
        "interface": interface_hash(),
        "interface_files": INTERFACE,
        "loops": list(MAIN_LOOPS),
    }
    for name in ("registry.c", "manifest.cmake"):
        text = environment.get_template(f"{name}.j2").render(registry)
        write_if_changed(out / name, text)
    write_if_changed(out / "manifest.json", json.dumps(list(map(manifest_row, gemm_first)), indent=1) + "\n")
