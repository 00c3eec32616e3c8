"""Stage timings. Nothing here depends on how fast the machine is."""

import time

import pytest

import rootstep


def test_a_timed_step_moves_agents_and_names_the_stages_that_ran(crowd: rootstep.Crowd) -> None:
    ids = crowd.spawn("walk", position=[[0, 0, 0]])
    assert list(crowd.step_timed(0.5)) == ["plain", "other"]
    assert crowd.positions()[0, 2] == pytest.approx(0.5, abs=1e-6)
    crowd.play(ids, "run", fade=1.0)
    assert "mix" in crowd.step_timed(0.02)
    with pytest.raises(rootstep.InvalidArgumentError):
        crowd.step_timed(-1)


def test_a_simulations_stages_are_seconds_within_the_call_and_change_no_bit() -> None:
    scenario = rootstep.Scenario("walls", agents=600, frames=1)
    simulation = rootstep.Simulation(scenario)
    start = time.perf_counter()
    stages = simulation.step_timed()
    elapsed = time.perf_counter() - start
    assert next(iter(stages)) == "commands"
    assert "walls" in stages
    assert 0 < sum(stages.values()) <= elapsed
    assert simulation.crowd.hash() == scenario.run().hash
