"""Runs a compile command, and fails it if the compiler reports code that would run slowly.

Usage: compile_kernel.py [--fit | --warn] OUTPUT COMMAND... SOURCE

With --fit, a kernel that spills is compiled again for fewer blocks on an SM, with more registers each.
--warn does the same, and keeps a kernel that is still slow.
"""

import re
import resource
import subprocess
import sys
from pathlib import Path

# clang's frames may also hold one spare word, and unused slots for scalar registers.
CLANG_ARRAY = r"Type: Variable, Align: \d+, Size: (?!4\b)"
SPILLS = r"[1-9]\d* bytes spill stores|VGPRs Spill: [1-9]"
FAULTS = {
    SPILLS: "it spills registers",
    rf"[1-9]\d* bytes stack frame|{CLANG_ARRAY}": "it keeps an array in local memory",
    r"\(C75\d\d\)": "ptxas serialised its wgmma or ignored its register counts",
}
FEWER_BLOCKS = (1, 2, 4, 64)
CPU_SECONDS = 60  # a kernel takes a few, but nvcc can loop for ever


def limit_time() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, resource.getrlimit(resource.RLIMIT_CPU)[1]))


def run_compiler(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        preexec_fn=limit_time,
    )


def main(*arguments: str) -> int:
    fits, warns = arguments[0] in ("--fit", "--warn"), arguments[0] == "--warn"
    output, *command, source = arguments[fits:]
    run = run_compiler(*command, source)
    for fewer in FEWER_BLOCKS if fits else ():
        if re.search(SPILLS, run.stdout):
            print(f"note: {Path(output).stem} spills; giving up {fewer} of its blocks for each SM")
            run = run_compiler(*command, f"-DFEWER_BLOCKS={fewer}", source)
    faults = [cause for pattern, cause in FAULTS.items() if re.search(pattern, run.stdout)]
    if run.returncode == 0 and (warns or not faults):
        if faults:
            print(f"warning: {Path(output).stem} may be slow: {faults[0]}", file=sys.stderr)
        return 0
    print(run.stdout, file=sys.stderr)
    for cause in faults:
        print(f"error: {Path(output).stem} is refused: {cause}", file=sys.stderr)
    Path(output).unlink(missing_ok=True)
    return 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
