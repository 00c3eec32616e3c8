#!/usr/bin/env python3
"""Draw the pictures of concepts.md from rootstep's own recordings.

usage: concepts.py ROOTSTEP
"""

import csv
import math
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
WIDTH = 880
INK, GREY, BLUE, ORANGE = "#222", "#aaa", "#2a6fb0", "#d9662b"
SPINE = ("Hips", "Spine", "Chest", "Head")
LIMBS = ("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot", "ToeBase")
# The frames of a walk at 60 Hz in which its left foot is planted, and in which its loop has nearly ended.
STANCE = (8, 19, 30)
LATE_IN_LOOP = 58

# Metres to the right and up the page. From the side that is z and y, and from above z and x.
Point = tuple[float, float]


@dataclass
class Recording:
    """One agent's run: a row of `--record` for each frame, and its joints from the side."""

    rows: list[dict[str, str]]
    joints: dict[int, dict[str, Point]]

    def point(self, frame: int, across: str, up: str) -> Point:
        return float(self.rows[frame][across]), float(self.rows[frame][up])

    def path(self, across: str = "z", up: str = "x") -> list[Point]:
        return [self.point(frame, across, up) for frame in range(len(self.rows))]

    def track(self, joint: str) -> list[Point]:
        return [pose[joint] for pose in self.joints.values()]


def record(seconds: float, group: str, commands: str = "") -> Recording:
    """Runs one agent, named "a", with these keys in its group."""
    with tempfile.TemporaryDirectory() as folder:
        scenario, rows, joints = (Path(folder, name) for name in ("a.toml", "rows.csv", "joints.csv"))
        scenario.write_text(f'seconds = {seconds}\ngroup = [{{ name = "a", {group} }}]\nat = [{commands}]\n')
        command = [sys.argv[1], "run", str(scenario), "--record", str(rows), "--joints", str(joints)]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        poses: dict[int, dict[str, Point]] = {}
        for row in csv.DictReader(joints.read_text().splitlines()):
            poses.setdefault(int(row["frame"]), {})[row["joint"]] = float(row["z"]), float(row["y"])
        return Recording(list(csv.DictReader(rows.read_text().splitlines())), poses)


@dataclass
class Panel:
    """A part of a picture, with the pixel at which it has the world's origin."""

    title: str
    left: int
    origin: Point
    pixels_per_metre: float
    parts: list[str] = field(default_factory=list)

    def pixel(self, point: Point) -> Point:
        scale = self.pixels_per_metre
        return self.left + self.origin[0] + point[0] * scale, self.origin[1] - point[1] * scale

    def line(self, points: Iterable[Point], colour: str, width: float = 3, style: str = "") -> None:
        pixels = " ".join(f"{x:.1f},{y:.1f}" for x, y in map(self.pixel, points))
        self.parts.append(f'<polyline points="{pixels}" stroke="{colour}" stroke-width="{width}" {style}/>')

    def dashes(self, points: Iterable[Point], colour: str) -> None:
        self.line(points, colour, 2, 'stroke-dasharray="5 6"')

    def dot(self, point: Point, colour: str, size: float = 8) -> None:
        self.line([point, point], colour, size)

    def label(self, point: Point, text: str, colour: str = INK, anchor: str = "middle") -> None:
        x, y = self.pixel(point)
        self.parts.append(f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}">{text}</text>')

    def floor(self, start: float, end: float) -> None:
        self.line([(start, -0.02), (end, -0.02)], "#ddd")

    def agent(self, z: float) -> None:
        """The mark under an agent's position, from the side."""
        self.line([(z, -0.03), (z - 0.06, -0.13), (z + 0.06, -0.13), (z, -0.03)], ORANGE, 1, f'fill="{ORANGE}"')

    def figure(self, joints: dict[str, Point], colour: str = INK, left_leg: str = "") -> None:
        self.line([joints[name] for name in SPINE], colour)
        self.dot((joints["Head"][0], joints["Head"][1] + 0.08), colour, 0.17 * self.pixels_per_metre)
        for side in ("Right", "Left"):
            for limb in LIMBS:
                is_marked = left_leg and side == "Left" and "Foot" in limb
                self.line([joints[side + name] for name in limb], left_leg if is_marked else colour)


def save(name: str, height: int, *panels: Panel) -> None:
    style = 'fill="none" stroke-linecap="round" stroke-linejoin="round" font-family="sans-serif" font-size="14"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" {style}>']
    parts.append(f'<rect width="{WIDTH}" height="{height}" fill="white"/>')
    for panel in panels:
        parts += [f'<text x="{panel.left + 20}" y="30" fill="{INK}" font-size="17">{panel.title}</text>', *panel.parts]
    (HERE / name).write_text("\n".join([*parts, "</svg>\n"]))


def root_motion() -> None:
    by_code = Panel("Moved by code, at the wrong speed", 0, (70, 270), 120)
    by_clip = Panel("Moved by root motion", 440, (110, 270), 120)
    cases = (
        (by_code, 'clip = "walk", extraction = "ignore", velocity = [0, 0, 3.4]', "the planted foot slides"),
        (by_clip, 'clip = "walk"', "the planted foot stays put"),
    )
    for panel, group, note in cases:
        run = record(1, group)
        panel.floor(-0.4, 2.5)
        for frame in STANCE:
            panel.figure(run.joints[frame], GREY, left_leg=BLUE)
        start, end = (run.joints[frame]["LeftToeBase"][0] for frame in (STANCE[0], STANCE[-1]))
        panel.line([(start, -0.08), (end, -0.08)], BLUE, 7)
        panel.label(((start + end) / 2, -0.26), note, BLUE)
    save("root-motion.svg", 320, by_code, by_clip)


def motion_and_pose() -> None:
    frames = (0, 22, 42, 62, 83)
    authored = Panel("A jump, as animated", 0, (60, 285), 95)
    motion = Panel("= its motion", 340, (50, 285), 95)
    pose = Panel("+ its pose", 650, (100, 285), 95)
    moving, in_place = record(1.4, 'clip = "jump"'), record(1.4, 'clip = "jump", extraction = "ignore"')
    for panel, run, shown in ((authored, moving, frames[::2]), (pose, in_place, frames[1:3])):
        for frame in shown:
            panel.figure(run.joints[frame], GREY)
        panel.line(run.track("Hips"), BLUE)
        for frame in frames:
            panel.dot(run.joints[frame]["Hips"], BLUE)
    authored.floor(-0.4, 2.4)
    authored.label((1, -0.35), "the root's path", BLUE)
    motion.floor(-0.3, 2.4)
    motion.line(moving.path("z", "y"), ORANGE)
    for frame in frames:
        motion.agent(moving.point(frame, "z", "y")[0])
    motion.label((1, -0.35), "moves the agent", ORANGE)
    pose.floor(-0.8, 0.9)
    pose.label((0, -0.35), "stays with the skeleton", BLUE)
    save("motion-and-pose.svg", 335, authored, motion, pose)


def wrap_correction() -> None:
    frames_in_loop = 63
    naive = Panel("Without wrap correction", 0, (110, 295), 62)
    corrected = Panel("With wrap correction", 440, (110, 295), 62)
    # With extraction off the root's pose is the clip's own path, which is what the plain differences add up to.
    one_loop = record(1.05, 'clip = "walk_arc_left", extraction = "off"').path("pose_z", "pose_x")[:frames_in_loop]
    naive.line(one_loop, BLUE)
    naive.dashes([one_loop[-1], one_loop[0]], ORANGE)
    naive.dot(one_loop[0], INK)
    naive.dot(one_loop[-1], INK)
    naive.label((0, 0.8), "at each seam it jumps back", ORANGE, "start")
    naive.label((1.2, 0), "every loop", BLUE, "start")

    path = record(4.2, 'clip = "walk_arc_left"').path()
    for loop in range(4):
        stretch = path[loop * frames_in_loop : (loop + 1) * frames_in_loop + 1]
        corrected.line(stretch, BLUE)
        z, x = stretch[frames_in_loop // 2]
        corrected.label((z + 0.3, x - 0.2 + 0.1 * loop), f"loop {loop + 1}", BLUE, "start")
    for seam in path[::frames_in_loop]:
        corrected.dot(seam, INK)
    save("wrap-correction.svg", 325, naive, corrected)


def grounding() -> None:
    doubled = Panel("The pose still has the travel", 0, (75, 260), 105)
    grounded = Panel("The pose is grounded", 440, (85, 260), 105)
    cases = (
        (doubled, 'clip = "walk", extraction = "off", velocity = [0, 0, 1.4]', "the figure goes twice as far"),
        (grounded, 'clip = "walk"', "the figure stays over its agent"),
    )
    for panel, group, note in cases:
        run = record(1, group)
        panel.floor(-0.5, 3.15)
        for frame, colour in ((0, GREY), (LATE_IN_LOOP, INK)):
            position = run.point(frame, "z", "y")
            panel.figure(run.joints[frame], colour)
            panel.dashes([position, run.joints[frame]["Hips"]], ORANGE)
            panel.agent(position[0])
        panel.label((1.35, -0.34), note, ORANGE)
    save("grounding.svg", 315, doubled, grounded)


def offset() -> None:
    commands = """
        { time = 0, group = "a", do = "offset", translation = "interpolate", half_life = 0.25 },
        { time = 1, group = "a", do = "move", by = [1, 0, 0] },
    """
    run = record(3, 'clip = "walk"', commands)
    agent = run.path()
    visible = [(z + dz, x + dx) for (z, x), (dz, dx) in zip(agent, run.path("offset_z", "offset_x"), strict=True)]
    panel = Panel("A walker is shoved 1 m to its left", 0, (50, 255), 180)
    for frame in range(66, 126, 10):
        panel.line([agent[frame], visible[frame]], GREY, 1.5)
    panel.line(agent, ORANGE, 6)
    panel.line(visible, BLUE)
    panel.label((1.32, 0.6), "the agent moves at once", ORANGE, "end")
    panel.label((2.05, 0.5), "the visible root follows, halving the offset every 0.25 s", BLUE, "start")
    save("offset.svg", 285, panel)


def warping() -> None:
    target = (3.0, 0.9)
    jump = '{ time = 0, group = "a", do = "montage", clip = "jump" }'
    warp = f'{{ time = 0, group = "a", do = "warp", position = [{target[1]}, 0, {target[0]}] }}'
    authored, warped = (record(1.4, 'clip = "idle"', commands).path() for commands in (jump, f"{jump}, {warp}"))
    if math.dist(warped[-1], target) > 0.001:
        sys.exit("the warp missed its target")
    panel = Panel("A jump of 2 m is warped onto a target", 0, (70, 250), 200)
    for before, after in zip(authored[::6], warped[::6], strict=True):
        panel.line([before, after], "#ddd", 1.5)
    panel.dot(target, ORANGE, 22)
    for path, colour in ((authored, GREY), (warped, BLUE)):
        panel.line(path, colour)
        for point in path[::6]:
            panel.dot(point, colour)
    panel.label((2.1, -0.02), "as animated, with a dot every 0.1 s", "#666", "start")
    panel.label((1.4, 0.55), "warped", BLUE, "end")
    panel.label((3.1, 0.88), "target", ORANGE, "start")
    save("warping.svg", 280, panel)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    for draw in (root_motion, motion_and_pose, wrap_correction, grounding, offset, warping):
        draw()
