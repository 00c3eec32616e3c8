"""Skeletons, poses, planted feet and reaching."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import rootstep
from rootstep import Bank, Crowd, InvalidArgumentError

WALK = Path(__file__).parents[3] / "data/clips/figure_walk.bvh"
ARMS = {"left-hand": "A3", "right-hand": ["B1", "B2", "B3"]}
# The ball of the built-in figure's foot is this high above level ground.
TOE_HEIGHT = 0.025


def rig(name: str, **settings: Any) -> rootstep.Clip:
    """It goes 1 m along +Z in a second, 1 m up. The limb A is turned a quarter about Z, so that it points up."""
    text = "HIERARCHY\nROOT Hips { OFFSET 0 0 0 CHANNELS 3 Xposition Yposition Zposition\n"
    for limb, sign in [("A", 1), ("B", -1)]:
        for place, length in enumerate([20, 30, 25], 1):
            text += f"JOINT {limb}{place} {{ OFFSET {sign * length} 0 0 CHANNELS 1 Zrotation\n"
        text += "End Site { OFFSET 0 0 1 } } } }\n"
    text += "}\nMOTION\nFrames: 2\nFrame Time: 1\n0 100 0 90 0 0 0 0 0\n0 100 100 90 0 0 0 0 0\n"
    return rootstep.read_clips(f"{name}.bvh", data=text.encode(), unit=0.01, up="y", **settings)[0]


@pytest.fixture(scope="module")
def bank() -> Bank:
    kept = [rig("rig", skeleton=True, limbs=ARMS), rig("fast", skeleton=True, limbs=ARMS, speed=2)]
    return Bank([*kept, rig("bare"), *Bank.builtin_with_figure()])


def near(wanted: Any, within: float = 1e-3) -> Any:
    return pytest.approx(np.array(wanted), abs=within)


def test_a_figure_has_the_joints_and_limbs_of_its_file(crowd: Crowd, bank: Bank) -> None:
    figure = bank.figure("rig")
    assert figure.names == ["Hips", "A1", "A2", "A3", "B1", "B2", "B3"]
    assert figure.parents().tolist() == [-1, 0, 1, 2, 0, 4, 5]
    assert figure.rest()[5] == near([-0.3, 0, 0, 1, 0, 0, 0, 1])
    assert [figure.limb(limb) for limb in ("left-hand", "right-hand", "left-foot")] == [(1, 2, 3), (4, 5, 6), None]
    rigged, bare = crowd.spawn(["fast", "bare"])
    assert {figure, crowd.figure(rigged)} == {figure}
    assert figure != bank.figure("walk")
    assert (bank.figure("bare"), crowd.figure(bare)) == (None, None)
    with pytest.raises(InvalidArgumentError, match="one id, not 2"):
        crowd.figure([rigged, bare])


def test_limbs_are_named_by_name_or_index_and_bad_ones_are_refused() -> None:
    swapped = Bank([rig("a", skeleton=True, limbs={"left-hand": 6, "right-hand": (1, "A2", 3)})]).figure(0)
    assert (swapped.limb("left-hand"), swapped.limb("right-hand")) == ((4, 5, 6), (1, 2, 3))
    with pytest.raises(InvalidArgumentError, match="given 2 joints"):
        rig("a", limbs={"left-hand": ["A1", "A3"]})
    with pytest.raises(InvalidArgumentError, match="tail"):
        rig("a", limbs={"tail": "A3"})
    with pytest.raises(TypeError):
        rig("a", limbs=["A3"])


def test_speed_retimes_a_clip(bank: Bank) -> None:
    assert (bank["fast"].duration, bank["fast"].measure()["mean_speed"]) == pytest.approx((0.5, 2))
    assert (bank["fast"].source["speed"], bank["rig"].source["speed"]) == (2, 1)


def test_half_of_a_doubled_stride_is_foot_slide(bank: Bank) -> None:
    distance = rootstep.read_clips(WALK)[0].measure()["distance"]
    doubled = rootstep.read_clips(WALK, distance=2 * distance, skeleton=True)[0]
    assert doubled.measure()["foot_slide"] == pytest.approx(0.5, abs=0.05)
    assert bank["rig"].measure()["foot_slide"] is None


def test_joints_are_where_their_offsets_add_up_to(crowd: Crowd) -> None:
    ids = crowd.spawn("rig", position=[[0, 0, 0], [5, 0, 0]], heading=[0, np.pi / 2])
    crowd.step(0.5)
    local = crowd.joints(space="local")
    assert (local.shape, local.dtype) == ((2, 7, 8), np.float32)
    assert local[0, 1] == near([0.2, 0, 0, 1, 0, 0, 0.5**0.5, 0.5**0.5])
    assert crowd.joints()[1, [3, 6], :3] == near([[0.2, 1.55, 0], [-0.75, 1, 0]])
    # The second faces +X, so its left is -Z.
    world = crowd.joints(ids[::-1], space="world", origin=[1, 0, 0])
    assert world[:, 3, :3] == near([[4.5, 1.55, -0.2], [-0.8, 1.55, 0.5]])
    assert crowd.joints([]).shape == (0, 7, 8)


def test_a_skinning_matrix_takes_a_point_at_rest_to_the_pose(crowd: Crowd, bank: Bank) -> None:
    crowd.spawn("rig", position=[3, 0, 0])
    matrices = crowd.skinning(space="world")
    assert matrices.shape == (1, 7, 3, 4)
    hips = bank.figure("rig").rest()[0, :3]
    # 10 cm past the wrist, along the arm.
    assert matrices[0, 3] @ [hips[0] + 0.85, hips[1], hips[2], 1] == near([3.2, 1.65, 0])


@pytest.mark.parametrize(("call", "inner"), [("joints", (8,)), ("skinning", (3, 4))])
def test_out_is_filled_and_returned_or_else_left_alone(crowd: Crowd, call: str, inner: tuple[int, ...]) -> None:
    crowd.spawn("rig", count=2)
    pose = getattr(crowd, call)
    shape = (2, 7, *inner)
    out = np.zeros(shape, np.float32)
    assert pose(out=out) is out
    assert np.array_equal(out, pose())
    assert pose([], out=np.zeros((0, 19, *inner), np.float32)).size == 0

    frozen = np.zeros(shape, np.float32)
    frozen.flags.writeable = False
    unfit = [
        (np.zeros((7, 2, *inner), np.float32), r"needs \(2, 7, "),
        (np.zeros(out.size, np.float32), "shape"),
        (np.zeros(shape, np.float32, order="F"), "contiguous"),
        (np.zeros((4, 7, *inner), np.float32)[::2], "contiguous"),
        (np.zeros(out.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(shape), "aligned"),
        (frozen, "read-only"),
    ]
    for array, words in unfit:
        with pytest.raises(InvalidArgumentError, match=words):
            pose(out=array)
        assert not array.any()
    for wrong in (np.zeros(shape), out.astype(out.dtype.newbyteorder()), out.tolist()):
        with pytest.raises(TypeError, match="float32"):
            pose(out=wrong)


def test_what_needs_a_skeleton_is_refused_without_one(crowd: Crowd) -> None:
    rigged, walker, bare = crowd.spawn(["rig", "walk", "bare"])
    before = crowd.hash()
    refused = [
        (lambda: crowd.joints(bare), "no skeleton"),
        (lambda: crowd.joints(bare, out=np.zeros((1, 7, 8), np.float32)), "no skeleton"),
        (lambda: crowd.skinning([rigged, bare]), "no skeleton"),
        (lambda: crowd.joints([rigged, walker]), "another figure"),
        (lambda: crowd.joints(rigged, space="camera"), "not a space"),
        (lambda: crowd.joints(rigged, origin=[0, 0, 0]), "origin"),
        (lambda: crowd.skinning(rigged, space="local"), "no local space"),
        (lambda: crowd.set([walker, bare], plant_feet=True), "no skeleton"),
        (lambda: crowd.reach([walker, rigged], "left-foot", [0, 0, 0]), "no limb left-foot"),
        (lambda: crowd.reach(walker, "left-hand", [0, np.nan, 0]), "position"),
        (lambda: crowd.reach_miss(walker, "tail"), "tail"),
    ]
    for call, words in refused:
        with pytest.raises(InvalidArgumentError, match=words):
            call()
    with pytest.raises(rootstep.UnknownAgentError):
        crowd.joints([rigged, 0])
    assert crowd.hash() == before


def test_a_hand_reaches_as_far_as_its_arm_is_long(crowd: Crowd) -> None:
    ids = crowd.spawn("rig", count=3, rate=0)
    # The shoulder is at (0.2, 1, 0), and the arm is 0.55 m long.
    crowd.reach(ids[:2], "left-hand", [[0.2, 1.1, 0.3], [0.2, 1, 2]], fade=0.25)
    assert crowd.joints()[0, 3, :3] == near([0.2, 1.55, 0])
    crowd.step(0.5)
    assert crowd.joints()[:, 3, :3] == near([[0.2, 1.1, 0.3], [0.2, 1, 0.55], [0.2, 1.55, 0]])
    misses = crowd.reach_miss(ids, "left-hand")
    assert misses[:2] == near([[0, 0, 0], [0, 0, 2 - 0.55]])
    assert np.isnan(misses[2]).all()
    crowd.stop_reaching(ids, "left-hand", fade=0.25)
    assert crowd.joints()[0, 3, :3] == near([0.2, 1.1, 0.3])
    crowd.step(0.5)
    assert crowd.joints()[0, 3, :3] == near([0.2, 1.55, 0])


def test_a_planted_foot_stands_on_the_slope(crowd: Crowd, bank: Bank) -> None:
    ids = crowd.spawn("idle", count=2)
    crowd.set_ground(ids, point=[0, 0, 0], slope=[0.2, 0])
    crowd.set(ids, plant_feet=[True, False])
    crowd.step(1)
    assert crowd.agents()["plants_feet"].tolist() == [True, False]
    x, y = crowd.joints(space="world")[:, bank.figure("idle").names.index("LeftToeBase"), :2].T
    assert y == near([TOE_HEIGHT + 0.2 * x[0], TOE_HEIGHT], 3e-3)


def test_a_foot_is_on_the_ground_in_its_contacts(crowd: Crowd, bank: Bank) -> None:
    contacts = bank.contacts("walk", "right-foot")
    assert len(contacts) > 0
    crowd.spawn("walk", clip_time=contacts.mean(axis=1))
    heights = crowd.joints()[:, bank.figure("walk").names.index("RightToeBase"), 1]
    assert heights == near([TOE_HEIGHT] * len(contacts), 3e-3)
    assert bank.contacts("walk", "left-hand").shape == bank.contacts("bare", "left-foot").shape == (0, 2)


def test_pickles_keep_skeletons_planted_feet_and_reaches(crowd: Crowd, bank: Bank) -> None:
    ids = crowd.spawn("walk")
    crowd.set(ids, plant_feet=True, turn_rate=1)
    crowd.reach(ids, "right-hand", [0, 1.2, 1], fade=1)
    crowd.step(0.4)
    sent_bank, snapshot, figure = pickle.loads(pickle.dumps((bank, crowd.snapshot(), bank.figure("walk"))))
    copy = Crowd(sent_bank)
    copy.restore(snapshot)
    assert figure == copy.figure(ids) == bank.figure("walk")
    assert np.array_equal(copy.joints(), crowd.joints())


def test_threads_give_the_poses_that_one_does(bank: Bank) -> None:
    poses = []
    for threads in (0, 1):
        crowd = Crowd(bank, threads=threads)
        crowd.spawn("walk", clip_time=np.linspace(0, 1, 2000))
        crowd.step(0.1)
        poses.append(crowd.joints())
    assert np.array_equal(*poses)
