"""Runs a compile command, and fails it if the compiler reports code that would run slowly."""

import re
import resource
import subprocess
import sys
from pathlib import Path

# clang's frames may also hold one spare word, and unused slots for scalar registers.
CLANG_ARRAY = r"Type: Variable, Align: \d+, Size: (?!4\b)"
FAULTS = {
    r"[1-9]\d* bytes spill stores|VGPRs Spill: [1-9]": "it spills registers",
    rf"[1-9]\d* bytes stack frame|{CLANG_ARRAY}": "it keeps an array in local memory",
    r"\(C75\d\d\)": "ptxas serialised its wgmma or ignored its register counts",
}
CPU_SECONDS = 60  # a kernel takes a few, but nvcc can loop for ever


def limit_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, resource.getrlimit(resource.RLIMIT_CPU)[1]))


def main(output: str, *command: str) -> int:
    run = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        preexec_fn=limit_time,
    )
    faults = [cause for pattern, cause in FAULTS.items() if re.search(pattern, run.stdout)]
    if run.returncode == 0 and not faults:
        return 0
    print(run.stdout, file=sys.stderr)
    for cause in faults:
        print(f"error: {Path(output).stem} is refused: {cause}", file=sys.stderr)
    Path(output).unlink(missing_ok=True)
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
