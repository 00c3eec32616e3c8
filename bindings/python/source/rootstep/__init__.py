"""Moves crowds by their animation's root motion.

Right-handed, +Y up, +Z forward, in metres, seconds and radians.

>>> import rootstep
>>> crowd = rootstep.Crowd(rootstep.Bank.builtin())
>>> ids = crowd.spawn("walk", position=[[0, 0, 0], [1, 0, 0]])
>>> crowd.step(10)
>>> crowd.positions()[:, 2].round().tolist()
[14.0, 14.0]
"""

from ._errors import (
    Error,
    FileError,
    InvalidArgumentError,
    InvalidDataError,
    LimitError,
    UnknownAgentError,
    UnknownClipError,
    UnsupportedError,
)
from ._follow import FollowResult, follow
from ._native import VERSION as _VERSION
from ._native import (
    Bank,
    BlendSpace,
    Clip,
    Comparison,
    Crowd,
    Figure,
    Mismatch,
    Simulation,
    Snapshot,
    World,
    backends,
    read_clips,
    scenes,
)
from ._scenario import Result, Scenario, add_hashes, run_scene

__version__ = _VERSION

__all__ = [
    "Bank",
    "BlendSpace",
    "Clip",
    "Comparison",
    "Crowd",
    "Error",
    "Figure",
    "FileError",
    "FollowResult",
    "InvalidArgumentError",
    "InvalidDataError",
    "LimitError",
    "Mismatch",
    "Result",
    "Scenario",
    "Simulation",
    "Snapshot",
    "UnknownAgentError",
    "UnknownClipError",
    "UnsupportedError",
    "World",
    "add_hashes",
    "backends",
    "follow",
    "read_clips",
    "run_scene",
    "scenes",
]
