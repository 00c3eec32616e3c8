//! Awkward clips, worlds and frame times.

use std::collections::BTreeMap;
use std::f64::consts::{FRAC_PI_2, PI, TAU};
use std::sync::OnceLock;

use super::order::{Keys, keys};
use crate::lab::random::Random;
use crate::{Clip, ClipSettings, Playback, Result, RootLock, RootTrack, Share, Terrain, World};

/// Agents start within this many metres of the middle, each way.
pub(super) const HALF_WIDTH: f64 = 10.0;

/// A clip as a scenario's `[[clip]]` table has it.
pub(super) struct RandomClip {
    name: String,
    /// Time, position, and yaw, pitch and roll in degrees.
    keys: Vec<[f64; 7]>,
    settings: Keys,
    /// In order of name.
    markers: BTreeMap<&'static str, Vec<f64>>,
}

/// Clips of every playback: still, tiny, long and turning, with root locks, footfalls and other markers.
pub fn random_clips(seed: u64, count: usize) -> Result<Vec<Clip>> {
    RandomClip::several(seed, count).iter().map(RandomClip::bake).collect()
}

pub(super) fn builtin_clips() -> Result<&'static [Clip]> {
    static CLIPS: OnceLock<Vec<Clip>> = OnceLock::new();
    match CLIPS.get() {
        Some(clips) => Ok(clips),
        None => crate::clip::builtin(false).map(|clips| &CLIPS.get_or_init(|| clips)[..]),
    }
}

impl RandomClip {
    pub(super) fn several(seed: u64, count: usize) -> Vec<Self> {
        let random = &mut Random::new(seed);
        let clip = |index: usize| {
            let playback = [Playback::Loop, Playback::Once, Playback::PingPong, Playback::Loop][index % 4];
            let keys = track(random);
            let duration = keys[keys.len() - 1][0];
            let settings = settings(random, duration).with_word("playback", playback);
            Self { name: format!("random_{index}"), keys, settings, markers: markers(random, duration) }
        };
        (0..count).map(clip).collect()
    }

    pub(super) fn bake(&self) -> Result<Clip> {
        let key = |&[time, x, y, z, ref angles @ ..]: &[f64; 7]| (time, [x, y, z], angles.map(f64::to_radians));
        let given = &self.settings;
        let mut settings = ClipSettings::new();
        settings = given.word("playback").into_iter().fold(settings, ClipSettings::playback);
        settings = given.word("root_lock").into_iter().fold(settings, ClipSettings::root_lock);
        settings = given.flag("force_root_lock").into_iter().fold(settings, ClipSettings::force_root_lock);
        settings = given.word("lateral").into_iter().fold(settings, ClipSettings::lateral);
        settings = given.word("yaw").into_iter().fold(settings, ClipSettings::yaw);
        for (&name, times) in &self.markers {
            settings = times.iter().fold(settings, |settings, &time| settings.marker(name, time));
        }
        RootTrack::from_angles(self.keys.iter().map(key))?.bake(self.name.as_str(), &settings)
    }

    pub(super) fn table(&self) -> toml::Table {
        let markers = self.markers.iter().fold(keys(), |markers, (name, times)| markers.with(name, times.clone()));
        let rows = Vec::from_iter(self.keys.iter().map(|key| key.to_vec()));
        self.settings.clone().with("name", self.name.as_str()).with("keys", rows).with("markers", markers.0).0
    }
}

fn track(random: &mut Random) -> Vec<[f64; 7]> {
    let spans = random.pick(&[0, 1, 1, 2, 3, 8, 30, 30, 63, 64, 65, 100, 900]);
    let usual = spans as f64 / random.pick(&[24.0, 30.0, 60.0]);
    let duration = if spans > 30 || random.chance(0.3) { usual } else { random.pick(&[0.02, 0.5, 1.0, 1.0, 7.3]) };
    let any = random.around(PI);
    let turn = random.pick(&[0.0, 0.0, 1e-4, FRAC_PI_2, PI, -TAU, any, any]) * duration.min(1.0);
    let (speed, climb) = (random.pick(&[0.0, 0.3, 1.4, 1.4, 6.0]), random.pick(&[0.0, 0.0, 0.8, -0.5]));
    let (sway, direction) = (random.pick(&[0.0, 0.02, 0.2]) * duration.min(1.0), random.around(PI));
    let [mut x, mut z] = [0.0; 2];
    let key = |key: usize| {
        let share = key as f64 / spans.max(1) as f64;
        let (wave, turned) = (sway * libm::sin(share * 9.0), turn * share);
        let [yaw, pitch, roll] = [turned + wave, wave, -wave].map(f64::to_degrees);
        let key = [share * duration, x + wave, 0.9 + wave + climb * share, z, yaw, pitch, roll];
        let stride = speed * duration / spans.max(1) as f64 * random.between(0.8, 1.2);
        (x, z) = (x + stride * libm::sin(direction + turned), z + stride * libm::cos(direction + turned));
        key
    };
    (0..=spans).map(key).collect()
}

fn settings(random: &mut Random, duration: f64) -> Keys {
    match random.below(10) {
        0 => keys().with_word("root_lock", random.pick(&[RootLock::Rest, RootLock::FirstFrame, RootLock::Zero])),
        1 => keys().with_word("root_lock", RootLock::FirstFrame).with("force_root_lock", true),
        2 => keys().with_word("lateral", Share::Linear).with_word("yaw", Share::Linear),
        3 if duration < 2.0 => keys().with_word("lateral", Share::None),
        _ => keys(),
    }
}

fn markers(random: &mut Random, duration: f64) -> BTreeMap<&'static str, Vec<f64>> {
    let mut markers = BTreeMap::<_, Vec<_>>::new();
    let (footfalls, first) = (random.pick(&[0, 2, 2, 3, 4, 6]), random.below(2));
    for index in 0..footfalls {
        let late = if random.chance(0.3) { 0.0 } else { random.between(0.0, 0.7) };
        let time = duration * (index as f64 + late) / footfalls as f64;
        markers.entry(["left", "right"][(first + index) % 2]).or_default().push(time);
    }
    for _ in 0..random.below(3) {
        let any = random.between(0.0, 1.0);
        markers.entry("cue").or_default().push(duration * random.pick(&[0.0, 0.5, 1.0, any]));
    }
    markers
}

/// A world around `middle` (x, z) that may have terrain, with cliffs and stairs, and walls, with corners, rings and
/// heights.
pub fn random_world(seed: u64, middle: [f64; 2]) -> Result<World> {
    let random = &mut Random::new(seed);
    let mut world = World::new().with_gravity(random.pick(&[9.81, 9.81, 0.0, 1.6, 0.2]))?;
    if random.chance(0.4) {
        world = world.with_terrain(terrain(random, middle)?);
    }
    let walls = if random.chance(0.5) { walls(random) } else { Vec::new() };
    let placed = |wall: [f64; 4]| std::array::from_fn(|part| wall[part] + middle[part % 2]);
    world = world.with_walls(&walls.into_iter().map(placed).collect::<Vec<_>>())?;
    if random.chance(0.6) {
        return Ok(world);
    }
    let ground = |&[x, z, ..]: &[f64; 4]| world.terrain().map_or(0.0, |terrain| terrain.height(x, z));
    let heights: Vec<_> = world.walls().iter().map(|wall| wall_heights(random, ground(wall))).collect();
    world.with_wall_heights(&heights)
}

/// Often with the bottom or the top just at the ground.
fn wall_heights(random: &mut Random, ground: f64) -> [f64; 2] {
    let any = random.around(2.0);
    let edge = ground + random.pick(&[0.0, 0.0, 1e-3, any]);
    let height = random.magnitude(0.1, 10.0);
    random.pick(&[
        [f64::NEG_INFINITY, f64::INFINITY],
        [f64::NEG_INFINITY, edge + height],
        [edge, f64::INFINITY],
        [edge, edge + height],
        [edge - height, edge],
    ])
}

fn terrain(random: &mut Random, middle: [f64; 2]) -> Result<Terrain> {
    let cell = random.pick(&[0.15, 0.5, 1.0, 1.0, 3.7]);
    let [columns, rows] = [(); 2].map(|()| random.pick(&[1, 2, 12, 25, 25, 40]));
    let (base, hills) = (random.pick(&[0.0, 0.0, -20.0, 300.0]), random.pick(&[0.0, 0.3, 1.0]));
    // A plain ramp of just 60° is a threshold for all who go straight at it.
    let is_ramp = random.chance(0.3);
    let (base, hills) = if is_ramp { (0.0, 0.0) } else { (base, hills) };
    // Some of these are just the step height, or just 60° over a cell.
    let ledges = [0.0, 0.0, 0.3, 0.29, 0.31, 2.0, cell * 3_f64.sqrt()];
    let [along_x, along_z] = [columns, rows].map(|count| {
        let (ledge, mut level) = (if is_ramp { cell * 3_f64.sqrt() } else { random.pick(&ledges) }, 0.0);
        let mut next = || {
            level += ledge * random.pick(&[0.0, 0.0, 0.0, 0.0, 1.0, -1.0]);
            level
        };
        (0..count).map(|_| next()).collect::<Vec<_>>()
    });
    let mut row = |z: f64| along_x.iter().map(|x| base + x + z + random.around(hills * cell / 2.0)).collect();
    let heights: Vec<Vec<f64>> = along_z.into_iter().map(&mut row).collect();
    Terrain::new([middle[0] - cell * columns as f64 / 2.0, middle[1] - cell * rows as f64 / 2.0], cell, &heights)
}

fn walls(random: &mut Random) -> Vec<[f64; 4]> {
    let mut walls = Vec::new();
    for size in [2.0 * HALF_WIDTH, 5.0, 2.0] {
        let (sides, first) = (random.pick(&[3, 4, 4, 7, 20]), random.pick(&[PI / 4.0, 0.3]));
        let middle = [random.around(4.0), random.around(4.0)];
        let corner = |index: usize| {
            let angle = first + TAU * (index % sides) as f64 / sides as f64;
            [middle[0] + size * libm::sin(angle), middle[1] + size * libm::cos(angle)]
        };
        walls.extend((0..sides).map(|side| [corner(side), corner(side + 1)]).map(|[a, b]| [a[0], a[1], b[0], b[1]]));
    }
    for _ in 0..random.below(12) {
        let [x, z] = [(); 2].map(|()| random.around(HALF_WIDTH).round() + 0.25);
        let (length, any) = (random.magnitude(0.05, 30.0), random.around(PI));
        let (sin, cos) = libm::sincos(any);
        let [dx, dz] = random.pick(&[[0.0, 1.0], [1.0, 0.0], [sin, cos]]).map(|part| part * length);
        walls.push([x, z, x + dx, z + dz]);
        match random.below(4) {
            // The same wall going on, a doorway, and a narrow wedge.
            0 => walls.push([x, z, x - dx, z - dz]),
            1 => walls.push([x - 0.6 * dx / length, z - 0.6 * dz / length, x - dx - dx / length, z - dz - dz / length]),
            2 => walls.push([x, z, x + dx + 0.2 * dz, z + dz - 0.2 * dx]),
            _ => {}
        }
    }
    walls
}

/// Mostly `usual`, with pauses and, in a short round of a small crowd more often, hitches and leaps of hours.
pub(super) fn frame_time(random: &mut Random, usual: f64, agents: usize, frames: u64) -> f64 {
    let is_long = frames > 200;
    let leaps = (if is_long { 0.005 } else { 0.05 } / agents.max(1) as f64).min(0.004);
    match random.below(100) {
        _ if random.chance(leaps) => random.pick(&[34.0, 60.0, 3600.0, 1e5, 1e7]),
        _ if random.chance(3.0 * leaps) => random.magnitude(1.0, 20.0),
        0..3 => 0.0,
        3..5 => random.magnitude(1e-12, 1e-3),
        5..20 if is_long && random.chance(0.9) => usual,
        5..9 => random.pick(&[0.1, 0.25, 0.5, 1.0]),
        9..20 => random.magnitude(1e-3, 0.5),
        _ => usual,
    }
}
