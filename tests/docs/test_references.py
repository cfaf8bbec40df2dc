"""What the pages point at exists: files, headings, and the names of the code."""

import re
from functools import cache
from pathlib import Path

import pytest
from built import ROOT
from pages import FENCED, PAGES

CODE = (
    "CMakeLists.txt",
    "profiler/CMakeLists.txt",
    "cmake/**/*",
    "include/**/*",
    "src/**/*",
    "generator/**/*.py",
    "templates/**/*",
)
TOOLS = ("tools/*", "tests/**/*.[ch]")
NAME = re.compile(r"\b(?:gms|GMS|GEMMSMITH)_\w+")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose_of(page: Path) -> str:
    return FENCED.sub("", page.read_text())


def anchors_of(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@cache
def names_in_the_code() -> set[str]:
    paths = [path for pattern in CODE + TOOLS for path in ROOT.glob(pattern) if path.is_file()]
    return {name for path in paths for name in NAME.findall(path.read_text())}


@each_page
def test_its_links_lead_somewhere(page: Path) -> None:
    def is_broken(link: str) -> bool:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return not target.exists() or (anchor != "" and anchor not in anchors_of(target))

    links = re.findall(r"\]\((?!https:)([^)]+)\)", prose_of(page))
    assert [link for link in links if is_broken(link)] == []


@each_page
def test_its_names_are_in_the_code(page: Path) -> None:
    """A name that ends in an underscore is a prefix."""
    names = {name for name in NAME.findall(page.read_text().replace("-D", " ")) if not name.endswith("_")}
    assert names - names_in_the_code() == set()
