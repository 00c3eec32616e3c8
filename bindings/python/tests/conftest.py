"""A bank whose travel is known, and a local Dask cluster."""

from collections.abc import Iterator

import pytest
from distributed import Client, Nanny, Scheduler, SpecCluster

import rootstep


@pytest.fixture(scope="session")
def bank() -> rootstep.Bank:
    """Each clip lasts a second, and goes along +Z: 1 m looping, 3 m looping, and 2 m once."""
    walk = rootstep.Clip.from_track("walk", [0, 1], [[0, 0.9, 0], [0, 0.9, 1]], markers=[("step", 0.25)])
    run = rootstep.Clip.from_velocity("run", [0, 0, 3], 1)
    return rootstep.Bank([walk, run, rootstep.Clip.from_velocity("dodge", [0, 0, 2], 1, playback="once")])


@pytest.fixture
def crowd(bank: rootstep.Bank) -> rootstep.Crowd:
    return rootstep.Crowd(bank)


@pytest.fixture(scope="session")
def client(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Client]:
    """Two workers. Every address is given, since Dask otherwise probes a public one to find its own."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard": False, "dashboard_address": "127.0.0.1:0"}
    scheduler = {"cls": Scheduler, "options": {**loopback, "port": 0}}
    options = {**loopback, "nthreads": 1, "local_directory": str(tmp_path_factory.mktemp("workers"))}
    workers = {name: {"cls": Nanny, "options": options} for name in ("first", "second")}
    with SpecCluster(scheduler=scheduler, workers=workers) as cluster, Client(cluster) as client:
        client.wait_for_workers(2, timeout=120)
        yield client
