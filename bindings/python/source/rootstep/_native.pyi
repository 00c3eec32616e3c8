from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Self, TypeAlias, TypedDict, Unpack, final, type_check_only

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._scenario import Scenario
from ._types import ClipSettings, Options, StrPath

__all__ = [
    "VERSION",
    "Bank",
    "BlendSpace",
    "Clip",
    "Crowd",
    "Simulation",
    "Snapshot",
    "World",
    "backends",
    "read_clips",
    "scenes",
]

_Clips: TypeAlias = ArrayLike | Sequence[str | int]
_Words: TypeAlias = str | Sequence[str] | NDArray[np.str_]
_Reals: TypeAlias = NDArray[np.float64]
_Ids: TypeAlias = NDArray[np.uint64]

VERSION: str

@type_check_only
class _Finding(TypedDict):
    fault: str
    figure: float
    unit: str
    message: str
    fix: str

@type_check_only
class _Measurements(TypedDict):
    duration: float
    distance: float
    path_length: float
    mean_speed: float
    top_speed: float
    yaw: float
    height_range: tuple[float, float]
    seam_distance: float
    seam_angle: float
    seam_speed: float

@type_check_only
class _Events(TypedDict):
    agent: _Ids
    number: NDArray[np.uint64]
    kind: NDArray[np.str_]
    clip: NDArray[np.uint32]
    marker: NDArray[np.int64]
    count: NDArray[np.uint64]

@type_check_only
class _Layers(TypedDict):
    agent: _Ids
    clip: NDArray[np.uint32]
    clip_time: _Reals
    weight: _Reals

def backends() -> list[str]: ...
def scenes() -> list[str]: ...
def read_clips(
    path: StrPath, *, data: bytes | None = None, outside_buffers: bool = False, **settings: Unpack[ClipSettings]
) -> list[Clip]: ...

@final
class Clip:
    @staticmethod
    def from_track(
        name: str,
        times: ArrayLike,
        positions: ArrayLike,
        *,
        angles: ArrayLike | None = None,
        quaternions: ArrayLike | None = None,
        **settings: Unpack[ClipSettings],
    ) -> Clip: ...
    @staticmethod
    def from_velocity(
        name: str, velocity: Sequence[float] | _Reals, duration: float, **settings: Unpack[ClipSettings]
    ) -> Clip: ...
    @property
    def name(self) -> str: ...
    @property
    def playback(self) -> str: ...
    @property
    def duration(self) -> float: ...
    @property
    def travel(self) -> tuple[float, float, float]: ...
    @property
    def turn(self) -> float: ...
    @property
    def markers(self) -> list[tuple[str, float]]: ...
    @property
    def root(self) -> str: ...
    @property
    def metres_per_unit(self) -> float: ...
    @property
    def warnings(self) -> list[str]: ...
    def measure(self) -> _Measurements: ...
    def check(
        self, *, distance: float | None = None, speed: float | None = None, tolerance: float | None = None
    ) -> list[_Finding]: ...
    def check_transition(self, next: Clip) -> list[_Finding]: ...

@final
class Bank:
    def __new__(cls, clips: Iterable[Clip]) -> Self: ...
    @staticmethod
    def builtin() -> Bank: ...
    @staticmethod
    def read(path: StrPath) -> Bank: ...
    @classmethod
    def from_bytes(cls, data: bytes) -> Bank: ...
    def write(self, path: StrPath) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def checksum(self) -> int: ...
    @property
    def names(self) -> list[str]: ...
    def find(self, name: str) -> int: ...
    def delta(self, clip: _Clips, start: ArrayLike, end: ArrayLike) -> _Reals: ...
    def distance_left(self, clip: _Clips, clip_time: ArrayLike) -> _Reals: ...
    def time_with_distance_left(self, clip: _Clips, distance: ArrayLike) -> _Reals: ...
    def __len__(self) -> int: ...
    def __getitem__(self, clip: str | int, /) -> Clip: ...
    def __contains__(self, name: str, /) -> bool: ...
    def __iter__(self) -> Iterator[Clip]: ...
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...

@final
class BlendSpace:
    def __new__(cls, bank: Bank, clips: _Clips, *, sync: bool = True) -> Self: ...
    @property
    def speeds(self) -> tuple[float, float]: ...

@final
class World:
    def __new__(
        cls,
        *,
        gravity: float | None = None,
        walls: ArrayLike | None = None,
        heights: ArrayLike | None = None,
        origin: Sequence[float] | _Reals | None = None,
        cell: float = 1.0,
    ) -> Self: ...
    @property
    def gravity(self) -> float: ...
    def walls(self) -> _Reals: ...
    def heights(self, points: ArrayLike) -> _Reals: ...

@final
class Snapshot:
    note: str
    @staticmethod
    def read(path: StrPath) -> Snapshot: ...
    @classmethod
    def from_bytes(cls, data: bytes) -> Snapshot: ...
    def write(self, path: StrPath) -> None: ...
    def to_bytes(self) -> bytes: ...
    @property
    def bank_checksum(self) -> int: ...
    def __len__(self) -> int: ...

@final
class Crowd:
    world: World
    def __new__(cls, bank: Bank, *, world: World | None = None, **options: Unpack[Options]) -> Self: ...
    def set_options(self, **options: Unpack[Options]) -> None: ...
    @property
    def bank(self) -> Bank: ...
    @property
    def backend(self) -> str: ...
    @property
    def threads(self) -> int: ...
    @property
    def writes_deltas(self) -> bool: ...
    @property
    def writes_poses(self) -> bool: ...
    @property
    def memory(self) -> int: ...
    @property
    def events_lost(self) -> int: ...
    def __len__(self) -> int: ...
    def step(self, dt: float) -> None: ...
    def hash(self) -> str: ...
    def check(self) -> None: ...
    def ids(self) -> _Ids: ...
    def rows(self, ids: ArrayLike) -> NDArray[np.int64]: ...
    def numbers(self) -> NDArray[np.uint64]: ...
    def user_data(self) -> NDArray[np.uint64]: ...
    def positions(self) -> _Reals: ...
    def headings(self) -> _Reals: ...
    def clips(self) -> NDArray[np.uint32]: ...
    def clip_times(self) -> _Reals: ...
    def rates(self) -> _Reals: ...
    def deltas(self) -> NDArray[np.float32]: ...
    def poses(self) -> NDArray[np.float32]: ...
    def visible(self) -> _Reals: ...
    def instances(self, *, origin: Sequence[float] | _Reals | None = None) -> NDArray[np.float32]: ...
    def agents(
        self, ids: ArrayLike | None = None, *, columns: Sequence[str] | None = None
    ) -> dict[str, NDArray[Any]]: ...
    def layers(self, ids: ArrayLike | None = None) -> _Layers: ...
    def predict(self, ids: ArrayLike, seconds: float) -> _Reals: ...
    def events(self) -> _Events: ...
    def snapshot(self, *, into: Snapshot | None = None) -> Snapshot: ...
    def restore(self, snapshot: Snapshot) -> None: ...
    def export_agents(self, ids: ArrayLike) -> Snapshot: ...
    def import_agents(self, snapshot: Snapshot) -> _Ids: ...
    def reserve(self, additional: int) -> None: ...
    def spawn(
        self,
        clip: _Clips,
        *,
        count: int | None = None,
        clip_time: ArrayLike | None = None,
        rate: ArrayLike | None = None,
        position: ArrayLike | None = None,
        heading: ArrayLike | None = None,
        number: ArrayLike | None = None,
        user_data: ArrayLike | None = None,
    ) -> _Ids: ...
    def sort_by_clip(self) -> None: ...
    def despawn(self, ids: ArrayLike) -> None: ...
    def set(
        self,
        ids: ArrayLike,
        *,
        rate: ArrayLike | None = None,
        scale: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        turn_rate: ArrayLike | None = None,
        extraction: _Words | None = None,
        apply: _Words | None = None,
        movement: _Words | None = None,
        radius: ArrayLike | None = None,
        step_height: ArrayLike | None = None,
    ) -> None: ...
    def set_user_data(self, ids: ArrayLike, user_data: ArrayLike) -> None: ...
    def play(
        self,
        ids: ArrayLike,
        clip: _Clips,
        *,
        clip_time: ArrayLike | None = None,
        then: _Clips | Sequence[str | int | None] | None = None,
        fade: ArrayLike | None = None,
        drop_outgoing: ArrayLike | None = None,
        inertialize: ArrayLike | None = None,
    ) -> None: ...
    def seek(self, ids: ArrayLike, clip_time: ArrayLike) -> None: ...
    def advance(self, ids: ArrayLike, clip_time: ArrayLike) -> None: ...
    def blend(
        self,
        ids: ArrayLike,
        clips: _Clips,
        weights: ArrayLike,
        *,
        sync: ArrayLike | None = None,
        keep_speed: ArrayLike | None = None,
        fade: ArrayLike | None = None,
    ) -> None: ...
    def montage(
        self,
        ids: ArrayLike,
        clip: _Clips,
        *,
        rate: ArrayLike | None = None,
        fade_in: ArrayLike | None = None,
        fade_out: ArrayLike | None = None,
    ) -> None: ...
    def move_by(self, ids: ArrayLike, *, by: ArrayLike | None = None, turn: ArrayLike | None = None) -> None: ...
    def teleport(
        self, ids: ArrayLike, *, position: ArrayLike | None = None, heading: ArrayLike | None = None
    ) -> None: ...
    def write_back(self, ids: ArrayLike, position: ArrayLike, heading: ArrayLike) -> None: ...
    def offset(
        self,
        ids: ArrayLike,
        *,
        translation: _Words | None = None,
        rotation: _Words | None = None,
        half_life: ArrayLike | None = None,
        rotation_half_life: ArrayLike | None = None,
        max_distance: ArrayLike | None = None,
        max_angle: ArrayLike | None = None,
        max_speed_ratio: ArrayLike | None = None,
    ) -> None: ...
    def warp(
        self,
        ids: ArrayLike,
        *,
        position: ArrayLike | None = None,
        heading: ArrayLike | None = None,
        window: ArrayLike | None = None,
        point: ArrayLike | None = None,
        max_stretch: ArrayLike | None = None,
    ) -> None: ...
    def attach(
        self,
        ids: ArrayLike,
        driver: ArrayLike,
        *,
        offset: ArrayLike | None = None,
        angle: ArrayLike | None = None,
        sync: ArrayLike | None = None,
        drives_owner: ArrayLike | None = None,
    ) -> None: ...
    def detach(self, ids: ArrayLike) -> None: ...
    def steer(
        self,
        ids: ArrayLike,
        *,
        position: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        speed: ArrayLike | None = None,
    ) -> None: ...
    def stop_steering(self, ids: ArrayLike) -> None: ...
    def approach(
        self,
        ids: ArrayLike,
        position: ArrayLike,
        left: _Clips,
        right: _Clips,
        *,
        heading: ArrayLike | None = None,
        speed: ArrayLike | None = None,
    ) -> None: ...
    def steer_rows(self, *, velocity: ArrayLike, position: ArrayLike | None = None) -> None: ...
    def blend_at(
        self,
        ids: ArrayLike,
        space: BlendSpace,
        *,
        speed: ArrayLike | None = None,
        velocity: ArrayLike | None = None,
        turn_rate: ArrayLike | None = None,
        fade: ArrayLike | None = None,
    ) -> None: ...
    def set_locomotion(
        self,
        *,
        clips: _Clips | None = None,
        idle: str | int | None = None,
        start: str | int | None = None,
        stop: str | int | None = None,
        starts_and_stops: bool | None = None,
        blend_gaps: bool | None = None,
        rates: Sequence[float] | None = None,
        hysteresis: float | None = None,
        max_turn_rate: float | None = None,
        fade: float | None = None,
        feedback: float | None = None,
    ) -> None: ...

@final
class Simulation:
    def __new__(cls, scenario: Scenario, *, resume: Snapshot | None = None, **options: Unpack[Options]) -> Self: ...
    @property
    def crowd(self) -> Crowd: ...
    @property
    def warnings(self) -> list[str]: ...
    @property
    def frame(self) -> int: ...
    @property
    def time(self) -> float: ...
    @property
    def frames_left(self) -> int: ...
    def step(self) -> None: ...
    def run(self) -> None: ...
    def snapshot(self) -> Snapshot: ...
