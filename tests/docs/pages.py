"""The manual's pages, and the examples that they show."""

import re
import shlex
import textwrap
from dataclasses import dataclass
from pathlib import Path

from built import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```$")
INDENTED_COMMAND = re.compile(r"(?m)^    (gemmsmith [a-z]+\b.*)$")


@dataclass
class Snippet:
    page: Path
    line: int
    language: str
    text: str

    def __str__(self) -> str:
        return f"{self.page.name}:{self.line}"


def snippets_of(page: Path) -> list[Snippet]:
    text = page.read_text()
    found = [(match.start(2), match[1], textwrap.dedent(match[2])) for match in FENCED.finditer(text)]
    found += [(match.start(1), "sh", match[1]) for match in INDENTED_COMMAND.finditer(text)]
    return [
        Snippet(page, text.count("\n", 0, at) + 1, language, code) for at, language, code in sorted(found)
    ]


def snippets_in(language: str) -> list[Snippet]:
    return [snippet for page in PAGES for snippet in snippets_of(page) if snippet.language == language]


def commands_of(page: Path) -> list[list[str]]:
    """The words of each shell command, in order."""
    script = "\n".join(snippet.text for snippet in snippets_of(page) if snippet.language == "sh")
    commands = (shlex.split(line, comments=True) for line in re.split(r"\n|&&", script.replace("\\\n", "")))
    return [words for words in commands if words]


def is_quoted_from(snippet: Snippet, *patterns: str) -> bool:
    """Whether each of its lines is one of these files' too, but for indents and comments."""

    def lines_of(text: str) -> set[str]:
        return {re.sub(r" +(/\*|#) .*", "", line).strip() for line in text.splitlines()}

    sources = "\n".join(path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    return lines_of(snippet.text) <= lines_of(sources)
