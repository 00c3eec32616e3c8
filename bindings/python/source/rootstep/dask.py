"""Shards and seed sweeps as tasks on a Dask cluster. It needs the extra `dask`.

A task is a function of its scenario alone, and its file appears whole under a name of its own. So a task that Dask
runs again, or twice at once, can neither lose a row nor double one.
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from operator import index
from pathlib import Path
from typing import Unpack

from ._errors import FileError, InvalidArgumentError
from ._native import Simulation
from ._scenario import Result, Scenario, add_hashes
from ._types import Options, StrPath

try:
    from distributed import Client

    from . import parquet
except ImportError as missing:
    raise ImportError(
        "rootstep.dask needs distributed and pyarrow: install rootstep with its extra `dask`"
    ) from missing

__all__ = ["ShardedResult", "run_shards", "sweep_seeds"]


@dataclass(frozen=True, kw_only=True)
class ShardedResult(Result):
    """How a run ended, over all its shards. Its hash is that of the same run in one process."""

    shards: tuple[Result, ...]
    """How each shard ended."""


@dataclass(frozen=True)
class _Task:
    scenario: Scenario
    file: Path | None
    every: int
    options: Options


def _run_shard(task: _Task) -> tuple[Result, int]:
    """A worker's part: the result, and the checksum of the bank that gave it."""
    simulation = Simulation(task.scenario, **task.options)
    if task.file is None:
        simulation.run()
        result = Result.of(simulation)
    else:
        result = parquet.record(simulation, task.file, every=task.every)
    return result, simulation.crowd.bank.checksum


def _split(scenario: Scenario, shards: int) -> list[Scenario]:
    if scenario.shard is not None:
        raise InvalidArgumentError("the scenario is a shard already\n  help: leave `shard` out, and give `shards`")
    if index(shards) < 1:
        raise InvalidArgumentError(f"there must be at least one shard, not {shards}")
    # Workers have working folders of their own.
    file = None if scenario.file is None else Path(scenario.file).absolute()
    return [replace(scenario, file=file, shard=(part, shards)) for part in range(shards)]


def _claim(path: StrPath, partitions: Sequence[str]) -> Path:
    """Makes the data set's folders. Files that were there already would pass for part of it."""
    if "://" in str(path):
        raise InvalidArgumentError(f"{path}: a data set goes in a folder that the client and all workers share")
    root = Path(path).absolute()
    try:
        if root.exists() and any(not entry.is_dir() for entry in (root, *root.rglob("*"))):
            raise FileExistsError("it is not an empty folder\n  help: choose another path, or remove what is there")
        for partition in partitions:
            (root / partition).mkdir(parents=True, exist_ok=True)
    except OSError as cause:
        raise FileError(f"{root}: {cause.strerror or cause}") from cause
    return root


def _gather(client: Client, tasks: Sequence[_Task]) -> list[Result]:
    futures = client.map(_run_shard, tasks, pure=False)
    try:
        ends = client.gather(futures)
    except BaseException:
        client.cancel(futures)
        raise
    if len({checksum for _, checksum in ends}) > 1:
        raise InvalidArgumentError("the workers baked different clips\n  help: give all the same files and version")
    return [result for result, _ in ends]


def _seal(root: Path, files: Iterable[Path], runs: dict[str, ShardedResult]) -> None:
    """Clears away what dead workers left, and marks the data set as whole."""
    for file in files:
        if not file.is_file():
            raise FileError(f"{file}: a worker wrote it, but it is not here\n  help: use a folder that all share")
    for leftover in root.rglob(".*.partial"):
        leftover.unlink(missing_ok=True)
    summary = root / ".summary.partial"
    summary.write_text(json.dumps({"schema": 1, "runs": {name: asdict(run) for name, run in runs.items()}}) + "\n")
    summary.replace(root / "_rootstep.json")


def _run(
    client: Client, partitions: dict[str, Scenario], shards: int, path: StrPath | None, every: int, options: Options
) -> list[ShardedResult]:
    parts = [(name, part) for name, scenario in partitions.items() for part in _split(scenario, shards)]
    parquet._check_every(every)
    root = None if path is None else _claim(path, list(partitions))
    # Dask gives a task one thread.
    options = {"threads": 1, **options}
    tasks = [
        _Task(part, root / name / f"shard-{place % shards:05}.parquet" if root else None, every, options)
        for place, (name, part) in enumerate(parts)
    ]
    results, runs = _gather(client, tasks), {}
    for place, name in enumerate(partitions):
        own = tuple(results[place * shards : (place + 1) * shards])
        total, agents = add_hashes(part.hash for part in own), sum(part.agents for part in own)
        runs[name] = ShardedResult(hash=total, agents=agents, frames=own[0].frames, shards=own)
    if root:
        _seal(root, (task.file for task in tasks if task.file), runs)
    return list(runs.values())


def run_shards(
    client: Client,
    scenario: Scenario,
    *,
    shards: int,
    path: StrPath | None = None,
    record_every: int = 1,
    **options: Unpack[Options],
) -> ShardedResult:
    """Runs a scenario as a task for each shard, and waits for them. The other keywords are a crowd's options.

    With `path`, a new or empty folder that the client and all workers share, each shard is recorded in
    `shard-NNNNN.parquet`. `_rootstep.json` appears last, and holds the result.
    """
    return _run(client, {".": scenario}, shards, path, record_every, options)[0]


def sweep_seeds(
    client: Client,
    scenario: Scenario,
    seeds: Iterable[int],
    *,
    shards: int = 1,
    path: StrPath | None = None,
    record_every: int = 1,
    **options: Unpack[Options],
) -> dict[int, ShardedResult]:
    """As `run_shards`, once for each seed. Each seed's files go in the partition `seed=N`."""
    seeds = [index(seed) for seed in seeds]
    if not seeds or len(set(seeds)) < len(seeds):
        raise InvalidArgumentError("a sweep needs one or more seeds, all different")
    partitions = {f"seed={seed}": replace(scenario, seed=seed) for seed in seeds}
    return dict(zip(seeds, _run(client, partitions, shards, path, record_every, options), strict=True))
