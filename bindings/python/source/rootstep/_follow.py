"""Walking an agent along each path of a trajectory."""

import json
import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._errors import InvalidArgumentError, InvalidDataError
from ._native import Bank, _follow


@dataclass(frozen=True, kw_only=True)
class FollowResult:
    """What `follow` made of a trajectory."""

    report: dict[str, Any]
    """The figures of `rootstep follow --json`, such as `error_p95_m`."""
    rows: dict[str, NDArray[Any]]
    """Columns with a row for each agent and frame, which `pandas.DataFrame` takes. Axes are ours, with y up."""


def follow(
    trajectory: Any,
    bank: Bank | None = None,
    *,
    fps: float | None = None,
    unit: float | None = None,
    columns: str | Sequence[str] | None = None,
    ground: Literal["xy", "xz"] | None = None,
    heights: Literal["floor", "head", "ignore"] | None = None,
    dt: float | None = None,
    smoothing: float | None = None,
    max_gap: float | None = None,
    infer_facing: bool = False,
    seed: int = 0,
    size_spread: float | None = None,
    styles: Sequence[Sequence[str]] = (),
    record: bool = True,
) -> FollowResult:
    """Animates a trajectory: a file's path, a pandas frame, or PedPy's `TrajectoryData`.

    The keywords are the flags of `rootstep follow`. `unit` is in metres. `styles` lists the clips that each kind of
    agent may mix. Without `record`, only the report is kept. The report's warnings are also issued as warnings.
    """
    names = columns.split(",") if isinstance(columns, str) else columns
    source: Any
    if isinstance(trajectory, str | os.PathLike):
        source = trajectory
    else:
        if hasattr(trajectory, "frame_rate") and hasattr(trajectory, "data"):
            fps = trajectory.frame_rate if fps is None else fps
            # PedPy's x and y are metres on a map.
            trajectory, ground, unit = trajectory.data, ground or "xy", 1 if unit is None else unit
        source, names = _columns(trajectory, names), None
    keywords = {
        "fps": fps,
        "unit": unit,
        "columns": None if names is None else ",".join(names),
        "ground": ground,
        "heights": heights,
        "dt": dt,
        "smoothing": smoothing,
        "max_gap": max_gap,
        "infer_facing": infer_facing,
        "seed": seed,
        "size_spread": size_spread,
        "styles": styles,
        "record": record,
    }
    text, clips, rows = _follow(source, Bank.builtin() if bank is None else bank, keywords)
    report = json.loads(text)
    for warning in report["warnings"]:
        warnings.warn(warning, stacklevel=2)
    rows["clip"] = np.array(clips, dtype=object)[rows["clip"]]
    return FollowResult(report=report, rows=rows)


def _columns(frame: Any, names: Sequence[str] | None) -> tuple[NDArray[Any], list[tuple[str, NDArray[Any]]]]:
    """A frame's ids, and its other columns of numbers or times under their names."""
    if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
        raise TypeError(
            f"the trajectory must be a path, a pandas frame or a TrajectoryData, not {type(frame).__name__}"
        )
    if names is None:
        levels = [level for level in frame.index.names if level is not None and level not in frame.columns]
        frame = frame.reset_index(levels) if levels else frame
        names = [str(name) for name in frame.columns]
    elif len(names) > len(frame.columns):
        raise InvalidArgumentError(f"`columns` has {len(names)} names, but the frame has {len(frame.columns)} columns")
    named = [(name.strip(), frame.iloc[:, place]) for place, name in enumerate(names) if name.strip() != "-"]
    ids = [series for name, series in named if name.lower() == "id"]
    if len(ids) != 1:
        raise InvalidDataError(
            "the frame needs one column named id\n  help: rename it, or name them all with `columns`"
        )
    others = [(name, series) for name, series in named if name.lower() != "id"]
    return _ids(ids[0]), [(name, _reals(series)) for name, series in others if series.dtype.kind in "fiuMm"]


def _ids(series: Any) -> NDArray[Any]:
    if series.isna().any():
        raise InvalidDataError("column id has missing values\n  help: fill them in, or drop those rows")
    if series.dtype.kind in "fiu" and ((series >= 0) & (series % 1 == 0)).all():
        return np.asarray(series, dtype=np.uint64)
    warnings.warn("the ids are not all whole numbers, so agents are numbered from 0 as they first appear", stacklevel=4)
    return np.asarray(series.factorize()[0])


def _reals(series: Any) -> NDArray[Any]:
    """Dates become seconds from the earliest, and durations seconds."""
    if series.dtype.kind == "M":
        series = series - series.min()
    if series.dtype.kind == "m":
        series = series.dt.total_seconds()
    return np.asarray(series.to_numpy(dtype=np.float64, na_value=np.nan))
