"""Steps that are compared with the reference, and with what a scenario expects."""

from pathlib import Path

import pytest

import rootstep


def test_a_compared_step_moves_agents_and_counts_them(crowd: rootstep.Crowd) -> None:
    crowd.spawn("walk", position=[[0, 0, 0], [1, 0, 0]])
    comparison = rootstep.Comparison()
    assert comparison.step(crowd, 0.5) is None
    assert crowd.positions()[0, 2] == pytest.approx(0.5, abs=1e-6)
    with pytest.raises(rootstep.InvalidArgumentError):
        comparison.step(crowd, -1)
    assert (comparison.compared, comparison.borderline) == (2, 0)


def test_every_steered_agent_of_a_simulation_is_compared() -> None:
    simulation = rootstep.Simulation(rootstep.Scenario("city", agents=40))
    comparison = rootstep.Comparison()
    assert [comparison.step_simulation(simulation) for _ in range(5)] == [None] * 5
    assert (comparison.compared, simulation.frame) == (200, 5)


def test_an_expectation_that_does_not_hold_is_named_at_its_frame(tmp_path: Path) -> None:
    path = tmp_path / "far.toml"
    path.write_text("frames = 1\n[[group]]\nname = 'a'\nclip = 'walk'\n[[expect]]\ngroup = 'a'\nz = 9\n")
    simulation = rootstep.Simulation(rootstep.Scenario(file=path))
    assert simulation.unmet_expectations() == []
    simulation.run()
    assert ["but should be 9" in line for line in simulation.unmet_expectations()] == [True]
