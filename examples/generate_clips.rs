//! Writes `data/clips`: the built-in clips as root-track CSV, and one walk with a legged skeleton as BVH.
//!
//! Run it with `cargo run --example generate_clips` after changing the generator.

#[path = "../src/clip/builtin/generator.rs"]
mod generator;

use std::path::Path;

use generator::Track;

/// Centimetres.
const THIGH: f64 = 43.0;
const SHIN: f64 = 43.0;
const HIP_WIDTH: f64 = 9.0;
const HIP_DROP: f64 = 5.0;
const ANKLE_HEIGHT: f64 = 8.0;
/// The share of a cycle that each foot spends on the ground.
const STANCE: f64 = 0.55;

fn main() -> std::io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("data/clips");
    std::fs::create_dir_all(&folder)?;
    files().into_iter().try_for_each(|(name, text)| std::fs::write(folder.join(name), text))
}

/// The name and text of each file.
pub(crate) fn files() -> Vec<(String, String)> {
    let tracks = generator::tracks();
    let walks = tracks.iter().filter(|track| track.name == "walk").map(|walk| ("figure_walk.bvh".into(), bvh(walk)));
    tracks.iter().map(|track| (format!("{}.csv", track.name), csv(track))).chain(walks).collect()
}

fn csv(track: &Track) -> String {
    let mut text = String::from(if track.loops { "" } else { "# playback: once\n" });
    text += "t,x,y,z,yaw_deg,pitch_deg,roll_deg,marker\n";
    for row in &track.rows {
        let marker = track.markers.iter().find(|(_, time)| (time - row[0]).abs() < 1e-9).map_or("", |&(name, _)| name);
        text += &format!("{},{marker}\n", row.map(|value| value.to_string()).join(","));
    }
    text
}

/// Two cycles of the walk. The hips keep level, and the legs reach for feet that stay where they land.
fn bvh(walk: &Track) -> String {
    let cells = walk.rows.len() - 1;
    let stride = walk.rows[cells][3] * 100.0;
    let mut text = format!("{}MOTION\nFrames: {}\nFrame Time: {}\n", hierarchy(), 2 * cells + 1, walk.rows[1][0]);
    for frame in 0..=2 * cells {
        let [_, x, y, z, ..] = walk.rows[frame % cells].map(|value| value * 100.0);
        // Lower than the walk's own hips, since these feet stay flat and cannot rise onto their toes.
        let hips = [x, y - 3.0, z + stride * (frame / cells) as f64];
        let phase = frame as f64 / cells as f64;
        let mut values = hips.to_vec();
        values.extend([0.0; 9]);
        values.extend(leg(hips, ankle(phase, stride)));
        let (height, ahead) = ankle(phase + 0.5, stride);
        values.extend(leg(hips, (height, ahead - stride / 2.0)));
        let cells: Vec<String> = values.iter().map(|value| ((value * 1e3).round() / 1e3 + 0.0).to_string()).collect();
        text += &(cells.join(" ") + "\n");
    }
    text
}

/// The height and forward place of an ankle that lands at each whole phase.
fn ankle(phase: f64, stride: f64) -> (f64, f64) {
    let swing = ((phase.fract() - STANCE) / (1.0 - STANCE)).max(0.0);
    let lift = 12.0 * libm::sin(std::f64::consts::PI * swing);
    (ANKLE_HEIGHT + lift, stride * (phase.floor() + STANCE / 2.0 + swing * swing * (3.0 - 2.0 * swing)))
}

/// The Z, X and Y rotations of thigh, shin and foot, in degrees.
fn leg([x, y, z]: [f64; 3], (height, ahead): (f64, f64)) -> [f64; 9] {
    let (down, forward) = (y - HIP_DROP - height, ahead - z);
    let drop = libm::hypot(x, down);
    let reach = libm::hypot(drop, forward);
    // Thigh and shin are equally long, so each leaves the line from hip to ankle by the same angle.
    let bend = libm::acos((reach / (THIGH + SHIN)).min(1.0));
    let (splay, thigh) = (libm::atan2(-x, down), -libm::atan2(forward, drop) - bend);
    [splay, thigh, 0.0, 0.0, 2.0 * bend, 0.0, 0.0, -thigh - 2.0 * bend, 0.0].map(f64::to_degrees)
}

fn hierarchy() -> String {
    let leg = |side: &str, x: f64| {
        let joints = [("UpLeg", [x, -HIP_DROP, 0.0]), ("Leg", [0.0, -THIGH, 0.0]), ("Foot", [0.0, -SHIN, 0.0])];
        chain(&joints.map(|(name, offset)| (format!("{side}{name}"), offset)), [0.0, -ANKLE_HEIGHT, 15.0], 1)
    };
    let back = chain(&[("Spine".into(), [0.0, 15.0, 0.0]), ("Head".into(), [0.0, 46.0, 0.0])], [0.0, 20.0, 0.0], 1);
    let channels = "CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation";
    let (left, right) = (leg("Left", HIP_WIDTH), leg("Right", -HIP_WIDTH));
    format!("HIERARCHY\nROOT Hips\n{{\n  OFFSET 0 0 0\n  {channels}\n{back}{left}{right}}}\n")
}

/// Joints that each hold the next, down to an end site.
fn chain(joints: &[(String, [f64; 3])], end: [f64; 3], depth: usize) -> String {
    let pad = "  ".repeat(depth);
    let (title, [x, y, z], inside) = match joints.split_first() {
        Some(((name, offset), rest)) => {
            let inside = format!("{pad}  CHANNELS 3 Zrotation Xrotation Yrotation\n{}", chain(rest, end, depth + 1));
            (format!("JOINT {name}"), *offset, inside)
        }
        None => ("End Site".into(), end, String::new()),
    };
    format!("{pad}{title}\n{pad}{{\n{pad}  OFFSET {x} {y} {z}\n{inside}{pad}}}\n")
}
