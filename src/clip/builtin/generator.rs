//! The built-in root tracks, from formulas. It needs only libm, so that the example that writes them out can include it.
//!
//! The figure faces +Z, so its left is +X and a positive yaw turns it left.

use std::f64::consts::{PI, TAU};

const KEYS_PER_SECOND: f64 = 40.0;
/// The height of the hips when standing.
const STANDING: f64 = 0.95;

/// A generated track.
pub(crate) struct Track {
    pub name: &'static str,
    pub loops: bool,
    /// Time, x, y, z, then yaw, pitch and roll in degrees.
    pub rows: Vec<[f64; 7]>,
    /// Each lies on a row.
    pub markers: Vec<(&'static str, f64)>,
}

/// x, y, z, then yaw, pitch and roll in degrees.
type Place = [f64; 6];

/// Every track: the loops first, then the one-shots.
pub(crate) fn tracks() -> Vec<Track> {
    let jog = Gait::ahead(2.8, 0.75);
    let gaits = [
        ("creep", Gait::ahead(0.25, 1.6)),
        ("shuffle", Gait::ahead(0.42, 1.5)),
        ("walk_slow", Gait::ahead(0.7, 1.35)),
        ("stroll", Gait::ahead(1.0, 1.2)),
        ("walk", WALK),
        ("walk_fast", Gait::ahead(1.9, 0.9)),
        ("jog", jog),
        ("run", Gait::ahead(4.2, 0.7)),
        ("sprint", Gait::ahead(6.5, 0.55)),
        ("walk_back", Gait { bearing_deg: 180.0, ..Gait::ahead(0.9, 1.15) }),
        ("strafe_left", Gait { bearing_deg: 90.0, ..Gait::ahead(0.9, 0.95) }),
        ("strafe_right", Gait { bearing_deg: -90.0, ..Gait::ahead(0.9, 0.95) }),
        ("walk_arc_left", Gait { turn_deg: 45.0, ..WALK }),
        ("walk_arc_right", Gait { turn_deg: -45.0, ..WALK }),
        ("jog_arc_left", Gait { turn_deg: 36.0, ..jog }),
        ("jog_arc_right", Gait { turn_deg: -36.0, ..jog }),
        ("turn_left", Gait { turn_deg: 90.0, ..Gait::ahead(0.0, 1.0) }),
        ("turn_right", Gait { turn_deg: -90.0, ..Gait::ahead(0.0, 1.0) }),
    ];
    let mut tracks = vec![Track { name: "idle", loops: true, rows: rows(4.0, idle), markers: Vec::new() }];
    tracks.extend(gaits.iter().map(|(name, gait)| gait.track(name)));
    tracks.extend([dodge("dodge_left", 1.0, 0.0), dodge("dodge_right", -1.0, 0.0), dodge("dodge_back", 0.0, -1.0)]);
    tracks.extend([jump(), start_walk(), stop_walk(), turn_180(), sit("sit_left", 1.0), sit("sit_right", -1.0)]);
    tracks
}

/// Rounded to micrometres and microdegrees, so that text holds them exactly.
fn rows(duration: f64, place: impl Fn(f64) -> Place) -> Vec<[f64; 7]> {
    let row = |index: u32| {
        let time = f64::from(index) / KEYS_PER_SECOND;
        let [x, y, z, yaw, pitch, roll] = place(time).map(|value| (value * 1e6).round() / 1e6 + 0.0);
        [time, x, y, z, yaw, pitch, roll]
    };
    (0..=(duration * KEYS_PER_SECOND).round() as u32).map(row).collect()
}

/// Breathing and a slow lean, with no horizontal movement, so that a waiting agent keeps its place exactly.
fn idle(time: f64) -> Place {
    let breath = libm::sin(TAU * time / 4.0);
    [0.0, STANDING + 0.004 * breath, 0.0, 0.0, 0.8 * breath, 0.0]
}

/// A steady gait. The left foot lands at the start of its cycle, and the right foot halfway.
#[derive(Clone, Copy)]
struct Gait {
    speed: f64,
    cycle: f64,
    /// The way that it travels, from the way that it faces.
    bearing_deg: f64,
    /// Per cycle.
    turn_deg: f64,
}

const WALK: Gait = Gait::ahead(1.4, 1.05);

impl Gait {
    const fn ahead(speed: f64, cycle: f64) -> Self {
        Self { speed, cycle, bearing_deg: 0.0, turn_deg: 0.0 }
    }

    fn track(&self, name: &'static str) -> Track {
        let markers = vec![("left", 0.0), ("right", self.cycle / 2.0)];
        Track { name, loops: true, rows: rows(self.cycle, |time| self.place(time / self.cycle)), markers }
    }

    /// The steady arc, with the body's swing laid on it.
    fn place(&self, phase: f64) -> Place {
        let turn = self.turn_deg.to_radians() * phase;
        let chord =
            self.speed * self.cycle * phase * if turn == 0.0 { 1.0 } else { libm::sin(turn / 2.0) / (turn / 2.0) };
        let (along_x, along_z) = libm::sincos(self.bearing_deg.to_radians() + turn / 2.0);
        let (sin, cos) = libm::sincos(turn);
        let [x, y, z, yaw, pitch, roll] = self.swing(phase);
        let (x, z) = (chord * along_x + x * cos + z * sin, chord * along_z + z * cos - x * sin);
        [x, STANDING + y, z, self.turn_deg * phase + yaw, pitch, roll]
    }

    /// How the hips differ from standing on the steady arc, in its frame.
    fn swing(&self, phase: f64) -> Place {
        let (stride, step) = (libm::sin(TAU * phase), 2.0 * TAU * phase);
        let (toward_x, toward_z) = libm::sincos(self.bearing_deg.to_radians());
        let effort = (self.speed / WALK.speed).min(1.0);
        // A walk vaults over the stance leg, highest in mid-stance. A run sinks onto it, and is highest in flight.
        let (height, sway) = if self.speed < 2.2 {
            let bob = 0.005 + 0.011 * self.speed;
            (-bob * (1.4 + libm::cos(step)), 0.014 * (self.speed / 0.7).min(1.0))
        } else {
            (-0.04 - 0.036 * libm::sin(step + 0.3), 0.008)
        };
        // Speed peaks at each footfall, by 8% when walking and less when running.
        let surge = 0.08 * self.speed.min(1.6) * self.cycle / (2.0 * TAU) * libm::sin(step);
        let lean = (1.5 * self.speed + 0.8 * effort * libm::sin(step)) * toward_z;
        let bank = libm::atan(self.speed * self.turn_deg.to_radians() / self.cycle / 9.81).to_degrees();
        let x = surge * toward_x + sway * stride * toward_z.abs();
        // Only straight gaits twist the hips, so that an arc turns at an even rate.
        let twist = if self.turn_deg == 0.0 { 1.2 * effort * stride * toward_z } else { 0.0 };
        [x, height, surge * toward_z, twist, lean, (1.0 + effort) * stride - 0.6 * bank]
    }
}

/// A cubic Hermite spline through (time, value, slope), held at its ends.
fn spline(points: &[(f64, f64, f64)], time: f64) -> f64 {
    let Some(pair) = points.windows(2).find(|pair| time < pair[1].0) else { return points[points.len() - 1].1 };
    let ((from, a, a_slope), (to, b, b_slope)) = (pair[0], pair[1]);
    let (span, u) = (to - from, ((time - from) / (to - from)).max(0.0));
    a + (b - a) * u * u * (3.0 - 2.0 * u) + span * u * (1.0 - u) * (a_slope * (1.0 - u) - b_slope * u)
}

/// From 0 to 1 between two times, at rest at both.
fn ease(from: f64, to: f64, time: f64) -> f64 {
    spline(&[(from, 0.0, 0.0), (to, 1.0, 0.0)], time)
}

/// From 0 to 1 and back between two times.
fn bump(from: f64, to: f64, time: f64) -> f64 {
    let sin = libm::sin(PI * ((time - from) / (to - from)).clamp(0.0, 1.0));
    sin * sin
}

/// `place`, with a share of the walk's swing at this phase.
fn walking(place: Place, share: f64, phase: f64) -> Place {
    let swing = WALK.swing(phase);
    std::array::from_fn(|part| place[part] + share * swing[part])
}

fn one_shot(name: &'static str, duration: f64, markers: &[(&'static str, f64)], place: impl Fn(f64) -> Place) -> Track {
    Track { name, loops: false, rows: rows(duration, place), markers: markers.to_vec() }
}

/// Two metres from standing to standing, leaning into the push and out of the landing.
fn dodge(name: &'static str, x: f64, z: f64) -> Track {
    let (leading, trailing) = if x < 0.0 { ("right", "left") } else { ("left", "right") };
    one_shot(name, 0.8, &[(leading, 0.5), (trailing, 0.625)], |time| {
        let gone = spline(&[(0.0, 0.0, 0.0), (0.35, 1.0, 4.4), (0.8, 2.0, 0.0)], time);
        let lean = 16.0 * bump(0.0, 0.45, time) - 9.0 * bump(0.35, 0.8, time);
        let crouch = 0.12 * bump(0.0, 0.35, time) + 0.16 * bump(0.35, 0.8, time);
        [x * gone, STANDING - crouch, z * gone, 0.0, z * lean, -x * lean]
    })
}

/// A standing jump of two metres, in free fall from 0.4 to 0.95 s.
fn jump() -> Track {
    let lift = 9.81 * 0.55 / 2.0;
    one_shot("jump", 1.4, &[("left", 0.95), ("right", 0.975)], |time| {
        let rise = [
            (0.0, 0.0, 0.0),
            (0.25, -0.2, 0.0),
            (0.4, 0.04, lift),
            (0.95, 0.04, -lift),
            (1.1, -0.2, 0.0),
            (1.4, 0.0, 0.0),
        ];
        let ahead = [(0.0, 0.0, 0.0), (0.4, 0.35, 2.4), (0.95, 1.67, 2.4), (1.4, 2.0, 0.0)];
        let pitch = 24.0 * bump(0.0, 0.6, time) + 18.0 * bump(0.8, 1.4, time);
        [0.0, STANDING + spline(&rise, time), spline(&ahead, time), 0.0, pitch, 0.0]
    })
}

/// From standing to the walk's first frame.
fn start_walk() -> Track {
    let end = WALK.cycle;
    one_shot("start_walk", end, &[("right", end / 2.0), ("left", end)], |time| {
        let ahead = spline(&[(0.0, 0.0, 0.0), (end, 0.85, WALK.speed)], time);
        walking([0.0, STANDING, ahead, 0.0, 3.0 * bump(0.0, end, time), 0.0], ease(0.0, end, time), time / end)
    })
}

/// From the walk's first frame to standing.
fn stop_walk() -> Track {
    let end = WALK.cycle;
    one_shot("stop_walk", end, &[("left", 0.0), ("right", end / 2.0)], |time| {
        let ahead = spline(&[(0.0, 0.0, WALK.speed), (end, 0.7, 0.0)], time);
        walking([0.0, STANDING, ahead, 0.0, -3.0 * bump(0.0, end, time), 0.0], 1.0 - ease(0.0, end, time), time / end)
    })
}

/// Half a turn to the left, on the spot.
fn turn_180() -> Track {
    one_shot("turn_180", 1.2, &[("left", 0.4), ("right", 0.8), ("left", 1.1)], |time| {
        let busy = bump(0.0, 1.2, time);
        [0.0, STANDING - 0.03 * busy, 0.0, 180.0 * ease(0.0, 1.2, time), 0.0, 3.0 * busy * libm::sin(TAU * time / 0.8)]
    })
}

/// From a footfall of the walk, turns about toward that foot's side and sits down 0.7 m on.
fn sit(name: &'static str, side: f64) -> Track {
    let (first, second, phase) = if side > 0.0 { ("left", "right", 0.0) } else { ("right", "left", 0.5) };
    one_shot(name, 2.0, &[(first, 0.0), (second, 0.5), (first, 0.95)], |time| {
        let ahead = spline(&[(0.0, 0.0, WALK.speed), (0.7, 0.42, 0.12), (1.1, 0.47, 0.2), (1.9, 0.7, 0.0)], time);
        let height = STANDING - 0.42 * ease(0.95, 1.85, time);
        let pitch = 28.0 * bump(0.85, 2.0, time) - 4.0 * ease(1.5, 2.0, time);
        let seated = [0.0, height, ahead, side * 180.0 * ease(0.1, 1.15, time), pitch, 0.0];
        walking(seated, 1.0 - ease(0.0, 0.9, time), phase + time / WALK.cycle)
    })
}
