"""Recordings, shards and sweeps."""

import json
import time
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from distributed import Client

import rootstep
from rootstep import Scenario, Simulation
from rootstep.dask import run_shards, sweep_seeds
from rootstep.parquet import record


def rows(path: Path) -> pa.Table:
    """A file or data set in order of frame and agent."""
    table = pq.read_table(path)
    table = table.set_column(table.schema.get_field_index("clip"), "clip", table["clip"].cast(pa.string()))
    return table.sort_by([("frame", "ascending"), ("id", "ascending")])


def test_a_sweep_gives_each_seed_its_partition(client: Client, tmp_path: Path) -> None:
    scenario = Scenario("fading", agents=50, frames=5)
    results = sweep_seeds(client, scenario, np.array([3, 11]), shards=2, path=tmp_path, record_every=2)
    wanted = {seed: replace(scenario, seed=seed).run().hash for seed in (3, 11)}
    assert {seed: result.hash for seed, result in results.items()} == wanted
    assert wanted[3] != wanted[11]
    table = pq.read_table(tmp_path, columns=["seed", "frame", "id"]).to_pydict()
    assert sorted(zip(*table.values(), strict=True)) == [
        (s, f, i) for s in (3, 11) for f in (0, 2, 4) for i in range(50)
    ]
    assert json.loads((tmp_path / "_rootstep.json").read_text())["runs"]["seed=11"]["hash"] == wanted[11]


def test_a_scenario_file_may_have_more_shards_than_agents(client: Client, tmp_path: Path, monkeypatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("pair.toml").write_text("frames = 2\n[[group]]\nname = 'pair'\ncount = 2\nclip = 'walk'\n")
    scenario = Scenario(file="pair.toml")
    result = run_shards(client, scenario, shards=5, path="out")
    assert (result.hash, result.agents, len(rows(tmp_path / "out"))) == (scenario.run().hash, 2, 6)


def test_mistakes_reach_the_caller_and_harm_no_file(client: Client, tmp_path: Path) -> None:
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(rootstep.FileError, match="not an empty folder"):
        run_shards(client, Scenario("plain"), shards=2, path=tmp_path)
    with pytest.raises(rootstep.InvalidArgumentError, match="did you mean `plain`"):
        run_shards(client, Scenario("plian"), shards=2)
    with pytest.raises(ValueError, match="all different"):
        sweep_seeds(client, Scenario("plain"), [1, 1])
    with pytest.raises(ValueError, match="at least one shard"):
        run_shards(client, Scenario("plain"), shards=0)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("mine.txt", "kept")]


def test_a_failed_recording_leaves_the_old_file(tmp_path: Path, monkeypatch) -> None:
    def full(*_: object) -> None:
        raise OSError(28, "No space left on device")

    (tmp_path / "run.parquet").write_text("old")
    monkeypatch.setattr(pq.ParquetWriter, "write_table", full)
    with pytest.raises(rootstep.FileError, match=r"run\.parquet: No space"):
        record(Simulation(Scenario("plain", agents=5, frames=1)), tmp_path / "run.parquet")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("run.parquet", "old")]


def kill_while_writing(worker: psutil.Process, run: Future) -> None:
    """Kills one of this test's workers at a moment when it has written some of a shard, and not all."""
    while not run.done():
        # While it is stopped it cannot finish the file between the look and the kill.
        worker.suspend()
        while worker.status() != psutil.STATUS_STOPPED:
            time.sleep(0.001)
        if any(file.path.endswith(".partial") and file.position > 1000 for file in worker.open_files()):
            return worker.kill()
        worker.resume()
        time.sleep(0.005)
    pytest.fail(f"the run ended before a worker could be killed: {run.result()}")


def test_a_killed_worker_loses_and_doubles_no_row(client: Client, tmp_path: Path) -> None:
    scenario, worker = Scenario("city", agents=8000, frames=200, seed=5), client.cluster.workers["first"].pid
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(run_shards, client, scenario, shards=4, path=tmp_path / "shards")
        kill_while_writing(psutil.Process(worker), run)
        result = run.result(timeout=300)
    whole = record(Simulation(scenario), tmp_path / "whole.parquet")
    assert (result.hash, result.agents, result.frames) == (whole.hash, 8000, 200)
    files = sorted(file.name for file in (tmp_path / "shards").iterdir())
    assert files == ["_rootstep.json", *(f"shard-{shard:05}.parquet" for shard in range(4))]
    found = rows(tmp_path / "shards")
    assert len(found) == 8000 * 201
    assert found.equals(rows(tmp_path / "whole.parquet"))
