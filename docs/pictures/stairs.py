#!/usr/bin/env python3
"""Draw stairs.svg from the joints of data/scenarios/feet.toml.

usage: stairs.py ROOTSTEP
"""

import csv
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent
SCENARIO = HERE.parent.parent / "data/scenarios/feet.toml"
FRAMES = (48, 127, 207)
PIXELS_PER_METRE = 130
PANEL_WIDTH = 440
FLOOR = 385
LIMBS = ("Arm", "ForeArm", "Hand"), ("UpLeg", "Leg", "Foot", "ToeBase")

# z and y.
Point = tuple[float, float]


def line(points: list[Point], panel: int, style: str) -> str:
    left = panel * PANEL_WIDTH
    pixels = (f"{left + z * PIXELS_PER_METRE:.1f},{FLOOR - y * PIXELS_PER_METRE:.1f}" for z, y in points)
    return f'<polyline points="{" ".join(pixels)}" {style}/>'


def figure(joints: dict[str, Point], panel: int) -> list[str]:
    z, y = joints["Head"]
    parts = [line([joints[name] for name in ("Hips", "Spine", "Chest", "Head")], panel, 'stroke="#444"')]
    parts.append(line([(z, y + 0.08)] * 2, panel, 'stroke="#444" stroke-width="22"'))
    for side, colour in (("Left", "#2a6fb0"), ("Right", "#d9662b")):
        parts += [line([joints[side + name] for name in limb], panel, f'stroke="{colour}"') for limb in LIMBS]
    return parts


def main() -> None:
    poses: dict[tuple[int, int], dict[str, Point]] = {}
    with tempfile.TemporaryDirectory() as folder:
        joints = Path(folder, "joints.csv")
        subprocess.run([sys.argv[1], "run", SCENARIO, "--joints", joints], check=True)
        for row in csv.DictReader(joints.read_text().splitlines()):
            pose = poses.setdefault((int(row["id"]), int(row["frame"])), {})
            pose[row["joint"]] = (float(row["z"]), float(row["y"]))
    terrain = tomllib.loads(SCENARIO.read_text())["world"]["terrain"]
    steps = [(terrain["origin"][1] + index * terrain["cell"], row[0]) for index, row in enumerate(terrain["heights"])]
    ground = [(0.15, -0.1), (0.15, 0), *steps, (3.25, steps[-1][1]), (3.25, -0.1)]

    parts = [f'<rect width="{2 * PANEL_WIDTH}" height="410" fill="white"/>']
    for panel, (agent, title) in enumerate(((1, "As animated"), (0, "plant_feet = true"))):
        parts.append(f'<text x="{panel * PANEL_WIDTH + 20}" y="30" fill="#222" font-size="17">{title}</text>')
        parts.append(line(ground, panel, 'fill="#ddd"'))
        for frame in FRAMES:
            parts += figure(poses[agent, frame], panel)
    style = 'fill="none" stroke-width="3" stroke-linecap="round" stroke-linejoin="round" font-family="sans-serif"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {2 * PANEL_WIDTH} 410" {style}>'
    (HERE / "stairs.svg").write_text("\n".join([head, *parts, "</svg>\n"]))


if __name__ == "__main__":
    main()
