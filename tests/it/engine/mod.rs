//! The engine, through its public calls. Expected values come from formulas.

mod allocation;
mod approach;
mod attach;
mod bank;
mod blend;
mod blend_rates;
mod blend_space;
mod coarse;
mod contact;
mod doors;
mod errors;
mod events;
mod facing;
mod figures;
mod ids;
mod ledges;
mod locomotion;
mod montage_control;
mod neighbours;
mod new_bank;
mod offset;
mod own_ground;
mod platforms;
mod same_bits;
mod snapshot;
mod steer_by_code;
mod step;
mod time_scale;
mod update;
mod wall_heights;
mod warp;
mod world;

pub(crate) use snapshot::reseal;

use std::f64::consts::{PI, TAU};

use rootstep::*;

/// SplitMix64.
struct Random(u64);

impl Random {
    fn unit(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut bits = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ (bits >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    fn range(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * self.unit()
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[(self.unit() * items.len() as f64) as usize]
    }
}

/// A clip from keys of time, x, y, z and yaw in degrees.
fn clip(name: &str, keys: &[[f64; 5]], settings: ClipSettings) -> Clip {
    let keys = keys.iter().map(|&[time, x, y, z, yaw]| (time, [x, y, z], [yaw.to_radians(), 0.0, 0.0]));
    RootTrack::from_angles(keys).unwrap().bake(name, &settings).unwrap()
}

/// A clip that goes straight ahead at a steady height.
fn straight(name: &str, seconds: f64, metres: f64, height: f64, settings: ClipSettings) -> Clip {
    clip(name, &[[0.0, 0.0, height, 0.0, 0.0], [seconds, 0.0, height, metres, 0.0]], settings)
}

fn looping() -> ClipSettings {
    ClipSettings::new()
}

fn once() -> ClipSettings {
    ClipSettings::new().playback(Playback::Once)
}

const IDLE: ClipId = ClipId::from_index(0);
/// 1 m/s.
const AHEAD: ClipId = ClipId::from_index(1);
/// 3 m/s, at a height of 0.5 m where the others have 0.9.
const DASH: ClipId = ClipId::from_index(2);
/// 2.5 m in 0.8 s, once.
const DODGE: ClipId = ClipId::from_index(3);
/// To (1, 1) and a quarter turn, in a second.
const CORNER: ClipId = ClipId::from_index(4);

fn simple_bank() -> Bank {
    Bank::new(&[
        straight("idle", 1.0, 0.0, 0.9, looping()),
        straight("ahead", 1.0, 1.0, 0.9, looping()),
        straight("dash", 0.5, 1.5, 0.5, looping()),
        straight("dodge", 0.8, 2.5, 0.9, once()),
        clip("corner", &[[0.0, 0.0, 0.9, 0.0, 0.0], [1.0, 1.0, 0.9, 1.0, 90.0]], looping()),
    ])
    .unwrap()
}

/// A crowd that steps on the calling thread and collects events.
fn crowd_of(bank: Bank, agents: impl IntoIterator<Item = Spawn>) -> (Crowd, Vec<AgentId>) {
    let mut crowd = Crowd::with_options(bank, Options::new().threads(1).events(4096)).unwrap();
    let ids = crowd.spawn(agents).unwrap().to_vec();
    (crowd, ids)
}

/// One agent for each of these clips of [`simple_bank`].
fn simple(clips: &[ClipId]) -> (Crowd, Vec<AgentId>) {
    crowd_of(simple_bank(), clips.iter().map(|&clip| Spawn::new(clip)))
}

fn run(crowd: &mut Crowd, seconds: f64, dt: f64) {
    for _ in 0..(seconds / dt).round() as usize {
        crowd.step(dt).unwrap();
    }
}

/// An agent's last delta, as x, y, z and yaw.
fn delta(agent: Agent) -> [f64; 4] {
    let Delta { translation: [x, y, z], yaw, .. } = agent.delta().unwrap();
    [x, y, z, yaw]
}

fn position(crowd: &Crowd, id: AgentId) -> [f64; 3] {
    crowd.agent(id).unwrap().position()
}

fn distance<const N: usize>(a: [f64; N], b: [f64; N]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>().sqrt()
}

#[track_caller]
fn assert_near<const N: usize>(got: [f64; N], wanted: [f64; N], tolerance: f64) {
    assert!(distance(got, wanted) <= tolerance, "{got:?}, should be {wanted:?}");
}

/// The hash, and the bits of every output and event, by agent number.
fn fingerprint(crowd: &Crowd) -> impl PartialEq + std::fmt::Debug + use<> {
    let bits = |agent: Agent| {
        let delta = agent.delta().map(|delta| (delta.translation.map(f64::to_bits), delta.yaw.to_bits()));
        (agent.number(), delta, agent.pose().map(|all| all.map(f32::to_bits)))
    };
    let mut outputs: Vec<_> = crowd.agents().map(bits).collect();
    outputs.sort_unstable();
    let events: Vec<_> =
        crowd.events().iter().map(|event| (event.number, event.kind, event.clip, event.marker, event.count)).collect();
    (crowd.hash(), outputs, events, crowd.events_lost())
}

/// Agents on the built-in clips, with every feature in use side by side.
fn motley(count: usize, options: Options, rough: bool) -> Crowd {
    let (bank, mut random) = (Bank::builtin(), Random(7));
    let clips: Vec<_> = bank.clips().map(|clip| clip.id()).collect();
    let mut crowd = Crowd::with_options(bank.clone(), options).unwrap();
    let mut world =
        World::new().with_walls(&[[-9.0, 2.0, 9.0, 2.5], [1.0, -9.0, 1.5, 9.0], [-4.0, -4.0, -2.0, -6.0]]).unwrap();
    if rough {
        let heights: Vec<Vec<_>> =
            (0..24).map(|_| (0..24).map(|_| random.pick(&[0.0, 0.1, 0.2, 0.3, 2.5])).collect()).collect();
        world = world.with_terrain(Terrain::new([-9.0, -9.0], 0.75, &heights).unwrap());
    }
    crowd.set_world(world);
    for index in 0..count {
        let place = [random.range(-8.0, 8.0), random.range(0.0, 2.0), random.range(-8.0, 8.0)];
        let spawn = Spawn::new(random.pick(&clips))
            .position(place)
            .heading(random.range(-PI, PI))
            .rate(random.range(-1.0, 2.0));
        let id = [crowd.spawn([spawn.clip_time(random.range(0.0, 0.3))]).unwrap()[0]];
        let (a, b, dodge) = (random.pick(&clips), random.pick(&clips), bank.find("dodge_left").unwrap());
        for _ in 0..random.pick(&[0, 0, 1, 1, 2, 3]) {
            match (random.unit() * 18.0) as usize {
                0 => crowd.play(&id, &[Play::new(a).fade(0.4)]),
                1 => crowd.play(&id, &[Play::new(a).inertialize(0.1)]),
                2 => crowd.play(&id, &[Play::new(dodge).then(b)]),
                3 => crowd.blend(
                    &id,
                    &[Blend::new(&[(a, 1.0), (b, 2.0)]).unwrap().sync(index % 2 == 0).keep_speed(true).fade(0.2)],
                ),
                4 => crowd.set(&id, &[Settings::new().velocity([1.0, 0.0, -0.5]).turn_rate(1.0).scale(1.5)]),
                5 => crowd.set(&id, &[Settings::new().radius(0.3)]),
                6 => crowd.set(&id, &[Settings::new().movement(random.pick(&[Movement::Falling, Movement::Flying]))]),
                7 => crowd.set(&id, &[Settings::new().extraction(random.pick(&[Extraction::Off, Extraction::Ignore]))]),
                8 => crowd.set(&id, &[Settings::new().apply(Apply::Controller)]),
                9 => {
                    crowd.offset(&id, &[Offset::new().translation(OffsetMode::Auto).rotation(OffsetMode::Interpolate)])
                }
                10 => crowd
                    .montage(&id, &[Montage::new(dodge).fade_in(0.1).fade_out(0.1)])
                    .and_then(|()| crowd.warp(&id, &[Warp::new().position([0.0; 3]).heading(1.0)])),
                11 => crowd.set(&id, &[Settings::new().time_scale(random.pick(&[0.0, 0.4, 3.0]))]),
                12 => crowd.set_ground(&id, &[Ground::plane(place, [0.1, -0.2])]),
                13 => crowd.offset(&id, &[Offset::new().height_half_life(0.1).max_height(0.5)]),
                14 => crowd
                    .montage(&id, &[Montage::new(a)])
                    .and_then(|()| crowd.stop_montage(&id, &[0.6]))
                    .and_then(|()| crowd.set(&id, &[Settings::new().movement(Movement::Free)])),
                15 => {
                    crowd.blend(&id, &[Blend::new(&[(a, 1.0), (b, 2.0)]).unwrap().sync(index % 2 == 0).rate(a, -1.5)])
                }
                _ if index > 0 && index % 5 == 0 => {
                    let attach = Attach::new(random.pick(&crowd.ids()[..index])).free(true).fade(0.3);
                    crowd.attach(&id, &[attach])
                }
                _ if index > 0 => {
                    let attach = Attach::new(random.pick(&crowd.ids()[..index])).offset([0.5, 1.0, 0.0]);
                    crowd.attach(&id, &[attach.sync(index % 2 == 0).drives_owner(index % 3 == 0)])
                }
                _ => Ok(()),
            }
            .unwrap();
        }
    }
    crowd
}

/// Frames of every kind: ordinary, none at all, cut into parts, and many loops long.
const FRAMES: [f64; 8] = [1.0 / 60.0, 0.0, 1.0 / 144.0, 0.11, 1.0 / 30.0, 0.3, 1.0 / 60.0, 2.7];
