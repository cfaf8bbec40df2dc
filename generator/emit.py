"""Writes the sources, the registry and the manifests."""

import json
from pathlib import Path

import jinja2

from generator.arch import Arch
from generator.kernel import Kernel, dimensions

TEMPLATES = Path(__file__).parent.parent / "templates"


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


def remove_dropped_sources(kernels: list[Kernel], out: Path) -> None:
    """Removes only what an earlier run wrote: such a source is named in the manifest."""
    manifest = out / "manifest.json"
    listed = manifest.read_text(encoding="utf-8") if manifest.exists() else ""
    names = {kernel.name for kernel in kernels}
    for source in out.glob("*.cu"):
        if source.stem not in names and f'"{source.name}"' in listed:
            source.unlink()


def emit(archs: list[Arch], kernels: list[Kernel], out: Path) -> None:
    remove_dropped_sources(kernels, out)
    environment = template_environment()
    by_name = {arch.name: arch for arch in archs}
    for arch in archs:
        write_if_changed(
            out / arch.name / "target.h", environment.get_template("target.h.j2").render(arch=arch)
        )
    for kernel in kernels:
        values = {"kernel": kernel, "arch": by_name[kernel.arch], **kernel.derived}
        write_if_changed(
            out / f"{kernel.name}.cu", environment.get_template(f"{kernel.loop}.cu.j2").render(values)
        )
    for header in {header.name: header for kernel in kernels for header in kernel.headers}.values():
        write_if_changed(out / header.name, environment.get_template(header.template).render(header.values))

    gemm_first = sorted(kernels, key=lambda kernel: not kernel.is_gemm)
    costs = [json.dumps(line + "\n", ensure_ascii=False) for arch in archs for line in cost_lines(arch)]
    for name in ("registry.c", "manifest.cmake"):
        text = environment.get_template(f"{name}.j2").render(archs=archs, kernels=gemm_first, costs=costs)
        write_if_changed(out / name, text)
    write_if_changed(out / "manifest.json", json.dumps(list(map(manifest_row, gemm_first)), indent=1) + "\n")
