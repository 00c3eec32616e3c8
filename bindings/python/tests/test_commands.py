"""Every command and read, against travel worked out by hand."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rootstep
from rootstep import Bank, Crowd


def near(found: object, wanted: object, within: float = 1e-3) -> None:
    assert_allclose(found, wanted, atol=within, rtol=0)


def test_each_argument_is_one_for_all_or_one_each(crowd: Crowd) -> None:
    ids = crowd.spawn(["walk", "run", 0], rate=2, heading=[0, 0, np.pi / 2], position=(1, 0, 0), number=[7, 8, 9])
    crowd.step(1)
    near(crowd.positions(), [[1, 0, 2], [1, 0, 6], [3, 0, 0]])
    near(crowd.deltas(), [[0, 0, 2, 0], [0, 0, 6, 0], [2, 0, 0, 0]])
    near(crowd.poses()[0], [0, 0.9, 0, 0, 0, 0, 1])
    near(crowd.headings(), [0, 0, np.pi / 2])
    assert (crowd.clips().tolist(), crowd.numbers().tolist(), crowd.rates().tolist()) == ([0, 1, 0], [7, 8, 9], [2] * 3)
    assert crowd.rows(ids[::-1]).tolist() == [2, 1, 0]


def test_arrays_may_have_any_layout_and_numeric_type(crowd: Crowd) -> None:
    places = np.arange(24).reshape(3, 8)[:, ::-2].T
    for kind in (">f8", "f4", "i2", "u8"):
        near(crowd.agents(crowd.spawn(np.int8(0), position=places.astype(kind, order="F")))["position"], places)
    crowd.set_user_data(crowd.ids()[:2].tolist(), [1, 2**64 - 1])
    assert crowd.user_data()[:2].tolist() == [1, 2**64 - 1]


def test_no_agents_is_no_error(crowd: Crowd) -> None:
    assert crowd.spawn("walk", position=np.empty((0, 3))).shape == crowd.spawn([]).shape == (0,)
    crowd.play([], "run", fade=[])
    crowd.despawn([])
    crowd.step(1)
    assert (len(crowd), crowd.positions().shape, crowd.events()["kind"].shape) == (0, (0, 3), (0,))


def test_clips_are_switched_mixed_and_queued(crowd: Crowd) -> None:
    ids = crowd.spawn("walk", count=9)
    crowd.play(ids[:2], "dodge", clip_time=0.5, then=["run", None])
    crowd.play(ids[2], "run", fade=1)
    crowd.blend(ids[3:5], ["walk", "run"], [[3, 1], [1, 3]], sync=True)
    crowd.montage(ids[5], "dodge", rate=2)
    crowd.seek(ids[6], 0.5)
    crowd.advance(ids[7], 0.5)
    crowd.play(ids[8], "run", fade=1, drop_outgoing=True)
    state, predicted = crowd.agents(), crowd.predict(ids, 1)
    crowd.step(1)
    near(crowd.positions()[:, 2], [2.5, 1, 2, 1.5, 2.5, 2.5, 1, 1.5, 3])
    near(predicted[:, :3], crowd.positions())
    near(crowd.clip_times()[6], 0.5)
    assert (state["queued"][:2].tolist(), np.flatnonzero(state["in_montage"]).tolist()) == ([1, -1], [5])
    layers = crowd.layers(ids[4])
    assert dict(zip(layers["clip"].tolist(), layers["weight"].tolist(), strict=True)) == {0: 0.25, 1: 0.75}


def test_settings_read_back(crowd: Crowd) -> None:
    ids = crowd.spawn("walk", count=2)
    settings = {
        "rate": [2, 3],
        "scale": [4, 5],
        "velocity": [[1, 2, 3], [4, 5, 6]],
        "turn_rate": [0.5, 0.25],
        "extraction": ["off", "montages-only"],
        "apply": ["controller", "owner"],
        "movement": ["flying", "falling"],
        "radius": [0.125, 0.75],
        "step_height": [1.5, 2.5],
    }
    crowd.set(ids, **settings)
    assert {name: column.tolist() for name, column in crowd.agents(columns=list(settings)).items()} == settings


def test_agents_are_placed_warped_and_attached(crowd: Crowd) -> None:
    driver, rider, dodger, pushed, held = crowd.spawn(["walk", "walk", "dodge", "walk", "walk"])
    crowd.teleport(driver, position=[5, 0, 0], heading=np.pi / 2)
    crowd.attach(rider, driver, offset=[0, 0, 2])
    crowd.warp(dodger, position=[1, 0, 3], window=[0, 0.5])
    crowd.offset(pushed, translation="accumulate")
    crowd.move_by(pushed, by=[4, 0, 0])
    crowd.set(held, apply="controller")
    crowd.step(1)
    crowd.write_back(held, [0, 0, 0.25], 1)
    near(crowd.positions(), [[6, 0, 0], [8, 0, 0], [1, 0, 4], [4, 0, 1], [0, 0, 0.25]])
    near(crowd.visible()[3:], [[0, 0, 1, 0], [0, 0, 0.25, 1]])
    near(crowd.instances(origin=[5, 0, 0])[2], [-4, 0, 4, 0, 2, 2, 1, 1, 0, 1, 0, 0])
    assert crowd.agents(rider)["driver"] == [driver]
    crowd.detach(rider)
    assert crowd.agents(rider)["driver"] == [0]


def test_walls_stop_and_terrain_lifts(crowd: Crowd) -> None:
    crowd.world = rootstep.World(walls=[[-5, 2, 5, 2]], heights=[[0, 0, 0], [1, 1, 1]], cell=4, gravity=2)
    crowd.set(crowd.spawn("walk", position=[[0, 0, 0], [0, 0, 0], [0, 20, 0]]), radius=[0.5, 0, 0])
    crowd.set(crowd.ids()[2], movement="falling")
    crowd.step(3)
    near(crowd.positions()[:, 1:], [[0.375, 1.5], [0.75, 3], [11, 3]])
    near(crowd.world.heights([[0, 1], [0, 9]]), [0.25, 1])
    assert (crowd.world.gravity, crowd.world.walls().tolist()) == (2, [[-5, 2, 5, 2]])


def test_events_are_kept_as_far_as_there_is_room(crowd: Crowd) -> None:
    crowd.set_options(events=3)
    ids = crowd.spawn("walk", count=2)
    crowd.step(1.1)
    events = crowd.events()
    assert sorted(zip(events["kind"][:2], events["marker"][:2], strict=True)) == [("loop", -1), ("marker", 0)]
    assert (events["agent"].tolist(), crowd.events_lost) == (ids[[0, 0, 1]].tolist(), 1)


def test_locomotion_reaches_what_is_wanted() -> None:
    crowd = Crowd(Bank.builtin())
    crowd.set_locomotion(starts_and_stops=False, idle="idle", rates=(0.5, 1.6))
    space = rootstep.BlendSpace(crowd.bank, ["idle", "walk", "run"])
    ids = crowd.spawn("walk", count=5)
    crowd.steer(ids[0], position=[3, 0, -4])
    crowd.steer(ids[1], position=[0, 0, 0], velocity=[1, 0, 0])
    crowd.approach(ids[2], [2, 0, 3], "sit_left", "sit_right")
    crowd.blend_at(ids[3], space, speed=2.5)
    crowd.blend_at(ids[4], space, velocity=[0, 0, 2])
    crowd.step(10)
    near(crowd.positions(), [[3, 0, -4], [10, 0, 0], [2, 0, 3], [0, 0, 25], [0, 0, 20]], within=0.2)
    crowd.stop_steering(ids[0])
    assert crowd.agents()["steered"].tolist() == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda crowd, ids: crowd.set(ids, rate=[2, np.nan]), rootstep.InvalidArgumentError, "agent 1"),
        (lambda crowd, ids: crowd.set(ids, rate=[1, 2, 3]), ValueError, "`rate` has 3 values for 2 agents"),
        (lambda crowd, ids: crowd.set(ids, velocity=[1, 2]), ValueError, r"\(2,\), but needs \(3,\) or \(n, 3\)"),
        (lambda crowd, ids: crowd.set(ids, rate="2"), TypeError, "`rate` must hold numbers"),
        (lambda crowd, ids: crowd.set(ids, movement="fliing"), rootstep.Error, "did you mean `flying`"),
        (lambda crowd, ids: crowd.play(ids, "wlak"), rootstep.UnknownClipError, "walk"),
        (lambda crowd, ids: crowd.play(ids, 2**32), ValueError, "not the index of a clip"),
        (lambda crowd, ids: crowd.play(ids, True), TypeError, "a name or an index"),
        (lambda crowd, ids: crowd.despawn([int(ids[0]), 0]), rootstep.UnknownAgentError, "no agent"),
        (lambda crowd, ids: crowd.despawn(ids > 0), TypeError, "`ids` must hold integers"),
        (lambda crowd, ids: crowd.despawn(ids.astype(float)), TypeError, "`ids` must hold integers"),
        (lambda crowd, ids: crowd.despawn(-1), ValueError, "negative"),
        (lambda crowd, ids: crowd.spawn("walk", count=2**40), rootstep.LimitError, "limit"),
        (lambda crowd, ids: crowd.spawn("walk", rate=[1, 1], heading=[0, 0, 0]), ValueError, "3 values for 2"),
        (lambda crowd, ids: crowd.blend(ids, ["walk", "run"], [1]), ValueError, "`weights` has the shape"),
        (lambda crowd, ids: crowd.steer(ids), ValueError, "a position, a velocity or both"),
        (lambda crowd, ids: crowd.step(-1), ValueError, "dt"),
        (lambda crowd, ids: crowd.set_options(thread=1), TypeError, "`thread` is not an option"),
        (lambda crowd, ids: crowd.agents(columns=["speed"]), ValueError, "the choices are"),
        (lambda crowd, ids: Crowd(crowd.bank, poses=False).poses(), ValueError, "poses=True"),
    ],
)
def test_a_mistake_says_what_is_wrong_and_changes_nothing(crowd, mistake, error, words) -> None:
    ids = crowd.spawn("walk", count=2)
    before = crowd.hash()
    with pytest.raises(error, match=words):
        mistake(crowd, ids)
    assert crowd.hash() == before
