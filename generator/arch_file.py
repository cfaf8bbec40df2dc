"""Finds an architecture's file, and lays it over the files that it extends."""

import tomllib
from pathlib import Path
from typing import Any

from generator.fields import Fields, SpecError, nearest

BUILT_IN = Path(__file__).parent / "archs"

Table = dict[str, Any]


class InheritedSet(Table):
    """A parameter set that was written for another architecture, and may not fit this one."""


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def find_file(name_or_file: str, folder: Path) -> Path:
    if name_or_file.lower().endswith(".toml"):
        return (folder / name_or_file).resolve()
    path = BUILT_IN / f"{name_or_file}.toml"
    if not path.is_file():
        raise SpecError(f"no architecture '{name_or_file}': {nearest(name_or_file, built_in_names())}")
    return path


def overlay(base: Table, own: Table) -> Table:
    """Tables merge key by key, `false` removes one, `more_sets` adds to `sets`, and other values replace."""
    merged = dict(base)
    for key, value in own.items():
        below = merged.get(key)
        if isinstance(value, dict):
            merged[key] = overlay(below if isinstance(below, dict) else {}, value)
        elif value is False and isinstance(below, dict):
            del merged[key]
        else:
            merged[key] = value
    if isinstance(merged.get("more_sets"), list) and isinstance(merged.get("sets", []), list):
        merged["sets"] = merged.get("sets", []) + merged.pop("more_sets")
    return merged


def as_inherited(table: Table) -> Table:
    inherited = {key: as_inherited(own) if isinstance(own, dict) else own for key, own in table.items()}
    if isinstance(table.get("sets"), list):
        inherited["sets"] = [InheritedSet(own) if isinstance(own, dict) else own for own in table["sets"]]
    return inherited


def find_bases(own: Fields, path: Path) -> list[Path]:
    names = own.values.get("extends", [])
    names = names if isinstance(names, list) else [names]
    own.require(all(isinstance(name, str) for name in names), "extends", "must be names or TOML files")
    try:
        bases = [find_file(name, path.parent) for name in names]
    except SpecError as error:
        own.refuse("extends", str(error))
    for base in bases:
        own.require(base.is_file(), "extends", f"there is no file {base}")
    return bases


def read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise SpecError(f"{path}: must be saved as UTF-8: {error}") from error
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise SpecError(f"{path}: {error}") from error


def read_file(path: Path, extended_by: tuple[Path, ...] = ()) -> tuple[Table, list[Path]]:
    """The merged contents, and every file that they came from, `path` first."""
    table = read_toml(path)
    own = Fields(table, str(path))
    merged: Table = {}
    files = [path]
    for base in find_bases(own, path):
        own.require(base not in (*extended_by, path), "extends", "leads back to this file")
        base_table, base_files = read_file(base, (*extended_by, path))
        base_table = {key: value for key, value in base_table.items() if key not in ("name", "tuned")}
        merged = overlay(merged, as_inherited(base_table))
        files += base_files
    merged = overlay(merged, {key: value for key, value in table.items() if key != "extends"})
    # Its own loops come first, because batch invariance takes the first that serves.
    if isinstance(table.get("loops"), dict):
        loops = merged["loops"]
        merged["loops"] = {name: loops[name] for name in table["loops"] if name in loops} | loops
    return merged, files
