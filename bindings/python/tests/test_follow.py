"""Following a trajectory that is a file, a pandas frame or PedPy's own type."""

import numpy as np
import pandas as pd
import pedpy
import pytest

import rootstep


def walks():
    """Two people who go 1.25 m/s along the map's y for 4 s, at 25 frames a second."""
    frames = np.tile(np.arange(101), 2)
    return pd.DataFrame({"id": np.repeat([7, 3], 101), "frame": frames, "x": np.repeat([0, 2], 101), "y": frames / 20})


def assert_walked(result, ids=(3, 7)):
    rows = pd.DataFrame(result.rows)
    assert len(rows) == 202
    assert tuple(rows.id[:2]) == ids
    np.testing.assert_allclose(rows.z, -1.25 * rows.time, atol=0.04)
    assert result.report["seconds"] == pytest.approx(4)


def test_a_file_a_frame_and_trajectory_data_give_the_same_rows(tmp_path):
    walks().to_csv(tmp_path / "walks.csv.gz", index=False)
    from_file = rootstep.follow(tmp_path / "walks.csv.gz", fps=25)
    assert_walked(from_file)
    assert "walk" in set(from_file.rows["clip"])
    for result in (
        rootstep.follow(walks(), fps=25),
        rootstep.follow(walks().set_index(["id", "frame"]), fps=25),
        rootstep.follow(walks().set_axis(list("abcd"), axis=1), fps=25, columns="id,frame,x,y"),
        rootstep.follow(pedpy.TrajectoryData(data=walks(), frame_rate=25)),
    ):
        pd.testing.assert_frame_equal(pd.DataFrame(result.rows), pd.DataFrame(from_file.rows))


def test_dates_and_named_people_are_converted():
    frame = walks()
    frame["time"] = pd.Timestamp("2026-03-01 09:00", tz="UTC") + pd.to_timedelta(frame.pop("frame") * 40, unit="ms")
    frame["id"] = "p" + frame["id"].astype(str)
    with pytest.warns(UserWarning, match="numbered from 0"):
        assert_walked(rootstep.follow(frame), ids=(0, 1))


def test_a_style_limits_the_clips_and_a_shortfall_is_a_warning():
    with pytest.warns(UserWarning, match="faster than the clips|did not keep to their paths"):
        result = rootstep.follow(walks(), fps=25, styles=[["idle", "walk_slow"]], record=False)
    assert [clip["name"] for clip in result.report["clips"]] == ["walk_slow"]
    assert result.report["too_fast"] == 1
    assert len(result.rows["x"]) == 0


def test_bad_trajectories_are_refused_with_their_cause():
    with pytest.raises(rootstep.InvalidDataError, match="no frame rate"):
        rootstep.follow(walks())
    with pytest.raises(rootstep.InvalidDataError, match="named id"):
        rootstep.follow(walks().rename(columns={"id": "walker"}), fps=25)
    with pytest.raises(rootstep.FileError):
        rootstep.follow("missing.txt")
    with pytest.raises(TypeError, match="pandas frame"):
        rootstep.follow([1, 2, 3])
