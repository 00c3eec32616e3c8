"""C, Python, Dask and the binary agree. .ci/bindings builds the two programs, and names them in the environment."""

import json
import os
import subprocess
from pathlib import Path

import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from distributed import Client
from numpy.testing import assert_allclose

import rootstep
from rootstep import Scenario, Simulation
from rootstep.dask import run_shards
from rootstep.parquet import record


def output(program: str, *arguments: object) -> str:
    command = [os.environ[program], *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


def binary_hash(*arguments: object) -> str:
    return json.loads(output("ROOTSTEP_BINARY", "run", *arguments, "--json"))["hash"]


@pytest.mark.parametrize("scene", rootstep.scenes())
def test_all_four_give_the_same_hash(client: Client, scene: str) -> None:
    agents, frames, seed = 2000, 90, 7
    wanted = binary_hash("--scene", scene, "--agents", agents, "--frames", frames, "--seed", seed)
    found = {
        "C": output("ROOTSTEP_C_SCENE", scene, agents, frames, seed).strip(),
        "Python": rootstep.run_scene(scene, agents=agents, frames=frames, seed=seed).hash,
        "Dask": run_shards(client, Scenario(scene, agents=agents, frames=frames, seed=seed), shards=3).hash,
    }
    assert found == dict.fromkeys(found, wanted)


def test_the_defaults_and_every_back_end_are_the_binarys() -> None:
    wanted = binary_hash("--scene", "plain", "--frames", 2)
    assert {rootstep.run_scene("plain", frames=2, backend=name).hash for name in rootstep.backends()} == {wanted}


def test_the_binary_resumes_what_python_saved(tmp_path: Path) -> None:
    simulation = Simulation(Scenario("fading", agents=300, seconds=1, dt=[0.02, 0.03]))
    simulation.run()
    simulation.snapshot().write(tmp_path / "saved")
    resumed = Simulation(Scenario("fading", frames=10), resume=simulation.snapshot())
    resumed.run()
    assert (simulation.frame, resumed.frame) == (40, 50)
    assert binary_hash("--scene", "fading", "--resume", tmp_path / "saved", "--frames", 10) == resumed.crowd.hash()


def test_a_recording_holds_what_the_binarys_does(tmp_path: Path) -> None:
    flags = ["--scene", "city", "--agents", 200, "--frames", 125, "--record-every", 30]
    binary_hash(*flags, "--record", tmp_path / "run.csv")
    record(Simulation(Scenario("city", agents=200, frames=125)), tmp_path / "run.parquet", every=30)
    wanted, found = pyarrow.csv.read_csv(tmp_path / "run.csv"), pq.read_table(tmp_path / "run.parquet")
    assert found.column_names == wanted.column_names
    assert found["clip"].to_pylist() == wanted["clip"].to_pylist()
    for name in set(found.column_names) - {"clip"}:
        assert_allclose(found[name], wanted[name], rtol=1e-6, atol=1e-9, err_msg=name)
