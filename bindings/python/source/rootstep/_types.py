"""The keywords that several calls share."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TypeAlias, TypedDict

StrPath: TypeAlias = str | PathLike[str]


class Options(TypedDict, total=False):
    """See `Crowd.set_options`."""

    backend: str
    threads: int
    chunk: int
    deltas: bool
    poses: bool
    events: int
    coarse: bool


class ClipSettings(TypedDict, total=False):
    """How to import and bake a clip."""

    playback: str
    root: str | int
    animation: str | int
    unit: float
    up: str
    forward: str
    motion: str | Sequence[float]
    range: str | Sequence[float]
    keep_rest_frame: bool
    mirror: bool
    lateral: str
    yaw: str
    distance: float
    turn: float
    close_loop: bool
    root_motion: bool
    root_lock: str
    force_root_lock: bool
    normalize_scale: bool
    markers: Sequence[tuple[str, float]]
    speed: float
    skeleton: bool
    limbs: Mapping[str, str | int | Sequence[str | int]]
