"""Animates a live JuPedSim bottleneck with root motion, and measures both crowds with PedPy.

JuPedSim decides where people want to be. rootstep picks clips and moves them by those clips alone, so no foot slides.

usage: python pedestrians.py     (needs the extra `pedestrians`)
"""

import sys
from dataclasses import dataclass

import jupedsim
import numpy as np
import pandas as pd
import pedpy
from numpy.typing import NDArray

import rootstep

FRAME_RATE = 25
STEPS_PER_FRAME = 4
LONGEST_SECONDS = 120
# A waiting room, a door 1.2 m wide between x = 8 and 9, and a hall.
FLOOR = [(0, 0), (8, 0), (8, 3.4), (9, 3.4), (9, 0), (14, 0), (14, 8), (9, 8), (9, 4.6), (8, 4.6), (8, 8), (0, 8)]
EXIT = [(13, 3), (14, 3), (14, 5), (13, 5)]
DOOR = pedpy.MeasurementLine([(8.5, 3.4), (8.5, 4.6)])

Points = NDArray[np.float64]


@dataclass(frozen=True)
class Measured:
    """What PedPy finds at the door."""

    crossed: int
    flow: float
    """People a second."""


def waiting_room() -> jupedsim.Simulation:
    """Sixty people who all want to leave."""
    simulation = jupedsim.Simulation(
        model=jupedsim.CollisionFreeSpeedModel(), geometry=FLOOR, dt=1 / (FRAME_RATE * STEPS_PER_FRAME)
    )
    stage = simulation.add_exit_stage(EXIT)
    journey = simulation.add_journey(jupedsim.JourneyDescription([stage]))
    random = np.random.default_rng(1)
    for column, row in np.ndindex(6, 10):
        x, y = np.array([1 + column, 0.8 + 0.7 * row]) + random.uniform(-0.1, 0.1, 2)
        person = jupedsim.CollisionFreeSpeedModelAgentParameters(
            journey_id=journey, stage_id=stage, position=(x, y), desired_speed=random.uniform(1.0, 1.5)
        )
        simulation.add_agent(person)
    return simulation


def people(simulation: jupedsim.Simulation) -> dict[int, Points]:
    """Where everyone is, in rootstep's axes: the plan's x and y are x and -z."""
    return {agent.id: np.array([agent.position[0], 0, -agent.position[1]]) for agent in simulation.agents()}


def on_plan(frame: int, ids: NDArray[np.uint64], points: Points) -> pd.DataFrame:
    return pd.DataFrame({"id": ids.astype(np.int64), "frame": frame, "x": points[:, 0], "y": -points[:, 2]})


def run() -> tuple[pd.DataFrame, pd.DataFrame]:
    """Steps both until the room is empty, and gives the simulated and the animated trajectories."""
    simulation, crowd = waiting_room(), rootstep.Crowd(rootstep.Bank.builtin())
    before = people(simulation)
    crowd.spawn("idle", position=list(before.values()), heading=np.pi / 2, user_data=list(before))
    simulated, animated = [], []
    for frame in range(1, LONGEST_SECONDS * FRAME_RATE):
        simulation.iterate(STEPS_PER_FRAME)
        now = people(simulation)
        crowd.despawn(crowd.ids()[~np.isin(crowd.user_data(), list(now))])
        if len(crowd) == 0:
            break
        who = crowd.user_data()
        start, end = (np.array([places[person] for person in who.tolist()]) for places in (before, now))
        crowd.steer_rows(position=start, velocity=(end - start) * FRAME_RATE)
        crowd.step(1 / FRAME_RATE)
        simulated.append(on_plan(frame, who, end))
        animated.append(on_plan(frame, who, crowd.positions()))
        before = now
    return pd.concat(simulated, ignore_index=True), pd.concat(animated, ignore_index=True)


def measure(rows: pd.DataFrame) -> Measured:
    trajectories = pedpy.TrajectoryData(data=rows, frame_rate=FRAME_RATE)
    _, crossings = pedpy.compute_n_t(traj_data=trajectories, measurement_line=DOOR)
    seconds = (crossings["frame"].max() - crossings["frame"].min()) / FRAME_RATE
    return Measured(len(crossings), float((len(crossings) - 1) / seconds))


def main() -> int:
    simulated, animated = run()
    wanted, found = measure(simulated), measure(animated)
    error = np.percentile(np.hypot(animated["x"] - simulated["x"], animated["y"] - simulated["y"]), 95)
    for name, door in (("JuPedSim", wanted), ("rootstep", found)):
        print(f"{name}: {door.crossed} people through the door, at {door.flow:.3f} a second")
    print(f"95% of animated positions are within {error:.3f} m of the simulated ones")
    return 0 if found.crossed == wanted.crossed and abs(found.flow / wanted.flow - 1) < 0.02 and error < 0.1 else 1


if __name__ == "__main__":
    sys.exit(main())
