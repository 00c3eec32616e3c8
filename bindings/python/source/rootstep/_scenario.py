"""Scenarios as plain values, and running them to their end."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Unpack

from ._native import Bank, Simulation
from ._types import Options, StrPath


@dataclass(frozen=True, kw_only=True)
class Result:
    """How a run ended."""

    hash: str
    """The state's hash as 16 hex digits, as `rootstep run` prints it."""
    agents: int
    """How many agents there were at the end."""
    frames: int
    """How many steps were taken."""

    @classmethod
    def of(cls, simulation: Simulation) -> "Result":
        """How a simulation stands."""
        return cls(hash=simulation.crowd.hash(), agents=len(simulation.crowd), frames=simulation.frame)


@dataclass(frozen=True)
class Scenario:
    """What to run: one of `scene`, `file` and `bank`, and what to change in it.

    It is checked when it is started. It pickles, and `dataclasses.replace` varies it.
    """

    scene: str | None = None
    """One of `scenes()`."""
    _: KW_ONLY
    file: StrPath | None = None
    """A scenario file."""
    bank: Bank | None = None
    """Clips to run the plain scene on."""
    agents: int | None = None
    """How many agents there are, in all shards together."""
    frames: int | None = None
    """How many frames it lasts."""
    seconds: float | None = None
    """How long it lasts, in place of `frames`."""
    seed: int | None = None
    """The seed of every random choice."""
    dt: float | Sequence[float] | None = None
    """The seconds in each frame. A list repeats."""
    walls: int | None = None
    """How many walls the scenes with a street plan have."""
    shard: tuple[int, int] | None = None
    """Which part to run, from 0, and of how many."""

    def run(self, **options: Unpack[Options]) -> Result:
        """Runs it to its end in this process. The keywords are a crowd's options."""
        simulation = Simulation(self, **options)
        simulation.run()
        return Result.of(simulation)


def run_scene(
    name: str,
    agents: int | None = None,
    frames: int | None = None,
    seed: int | None = None,
    **options: Unpack[Options],
) -> Result:
    """Runs a built-in scene, as `rootstep run --scene NAME` does, to the same hash."""
    return Scenario(name, agents=agents, frames=frames, seed=seed).run(**options)


def add_hashes(hashes: Iterable[str]) -> str:
    """The hash of the whole, from those of its shards."""
    return f"{sum(int(part, 16) for part in hashes) % 2**64:016x}"
