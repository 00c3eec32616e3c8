"""Compares the CPU time of a step from Python with the same step in the binary, on one thread.

usage: python step_cost.py BINARY [AGENTS]

Each side is timed for few frames and for many, in turns. The difference leaves out starting and spawning.
"""

import os
import subprocess
import sys
import time
from statistics import median

import rootstep

FRAMES = 2000
ROUNDS = 9


def binary_seconds(binary: str, agents: int, frames: int) -> float:
    flags = ["--scene", "plain", "--threads", "1", "--agents", str(agents), "--frames", str(frames), "--json"]
    child = subprocess.Popen([binary, "run", *flags], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode != 0:
        sys.exit(f"{binary} failed")
    return usage.ru_utime + usage.ru_stime


def python_seconds(agents: int, frames: int) -> float:
    start = time.thread_time()
    crowd = rootstep.Simulation(rootstep.Scenario("plain", agents=agents), threads=1).crowd
    for _ in range(frames):
        crowd.step(1 / 60)
    return time.thread_time() - start


def main() -> int:
    if len(sys.argv) not in (2, 3):
        print(__doc__, file=sys.stderr)
        return 2
    binary, agents = sys.argv[1], int(sys.argv[2]) if len(sys.argv) == 3 else 100_000
    rust, python = [], []
    for _ in range(ROUNDS):
        rust.append(binary_seconds(binary, agents, FRAMES + 1) - binary_seconds(binary, agents, 1))
        python.append(python_seconds(agents, FRAMES + 1) - python_seconds(agents, 1))
    for name, seconds in (("Rust", rust), ("Python", python)):
        low, middle, high = (1e6 * pick(seconds) / FRAMES for pick in (min, median, max))
        print(f"{name}: {middle:.1f} us a step ({low:.1f} to {high:.1f})")
    print(f"Python / Rust: {median(ours / theirs for ours, theirs in zip(python, rust, strict=True)):.3f}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
