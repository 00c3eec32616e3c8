//! Prints hashes that are the same on every back end and processor, and that `tests/data/hashes.txt` pins.
//!
//! With no arguments it runs every back end that this processor has, and fails if two disagree. Arguments name the back
//! ends to run. After a change that is meant to alter results, pin the new hashes:
//!
//! ```text
//! cargo run --example hashes > tests/data/hashes.txt
//! ```

use std::error::Error;
use std::io::{Write, stderr, stdout};
use std::process::ExitCode;

use rootstep::{
    AgentId, Apply, Attach, Backend, Bank, Blend, Crowd, Extraction, Joint, Limb, Montage, Move, Movement, Offset,
    OffsetMode, Options, Play, Reach, Scenario, Scene, Settings, Space, Spawn, Terrain, Transform, Warp, World,
};
use xxhash_rust::xxh3::Xxh3;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// More than a block of agents, and a whole number of vectors on no back end.
const AGENTS: u32 = 301;
/// Uneven frames, with an empty one and a hitch.
const DT: [f64; 6] = [1.0 / 60.0, 1.0 / 144.0, 0.041, 0.0, 1.0 / 30.0, 0.23];
const FRAMES: usize = 72;

fn main() -> ExitCode {
    let run = || -> Result<()> {
        let mut backends = std::env::args().skip(1).map(|name| name.parse()).collect::<rootstep::Result<Vec<_>>>()?;
        if backends.is_empty() {
            backends.extend(Backend::available());
        }
        stdout().write_all(agreed_report(&backends)?.as_bytes())?;
        let names: Vec<_> = backends.iter().map(Backend::to_string).collect();
        Ok(writeln!(stderr(), "ran on {}: {}", std::env::consts::ARCH, names.join(", "))?)
    };
    run().map_or_else(
        |error| {
            let _ = writeln!(stderr(), "error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// The report that all of `backends` give. It names none of them, so one file serves every processor.
fn agreed_report(backends: &[Backend]) -> Result<String> {
    let first = report(backends[0])?;
    for &backend in &backends[1..] {
        let other = report(backend)?;
        if other != first {
            return Err(format!("the back ends disagree\n{}:\n{first}{backend}:\n{other}", backends[0]).into());
        }
    }
    Ok(first)
}

/// The built-in bank's checksum, then a line for each run: its last state, and the outputs of all its frames.
pub(crate) fn report(backend: Backend) -> Result<String> {
    let options = Options::new().backend(backend).threads(1).events(1 << 14);
    let mut lines = format!("{:10} checksum {:016x}\n", "bank", Bank::builtin().checksum());
    let mut add = |name: &str, crowd: &Crowd, outputs: Xxh3| {
        lines += &format!("{name:10} state {:016x} outputs {:016x}\n", crowd.hash(), outputs.digest());
    };
    for &scene in Scene::ALL {
        let (mut run, mut outputs) =
            (Scenario::scene(scene).agents(AGENTS.into()).dt(&DT).start(options)?, Xxh3::new());
        for _ in 0..FRAMES {
            run.step()?;
            hash_outputs(run.crowd(), &mut outputs);
        }
        add(&scene.to_string(), run.crowd(), outputs);
    }
    let (mut crowd, mut outputs) = (crowd_on_rough_ground(Bank::builtin(), options)?, Xxh3::new());
    for frame in 0..FRAMES {
        give_commands(&mut crowd, frame)?;
        crowd.step(DT[frame % DT.len()])?;
        hash_outputs(&crowd, &mut outputs);
    }
    add("commands", &crowd, outputs);
    let (crowd, outputs) = figures(options)?;
    add("figures", &crowd, outputs);
    Ok(lines)
}

/// The same commands on figures, most of which plant their feet and some of which reach. Every joint is hashed.
fn figures(options: Options) -> Result<(Crowd, Xxh3)> {
    let mut crowd = crowd_on_rough_ground(Bank::builtin_with_figure(), options)?;
    let mut outputs = Xxh3::new();
    let every = |crowd: &Crowd, step: usize| crowd.ids().iter().copied().step_by(step).collect::<Vec<_>>();
    crowd.set(&every(&crowd, 1)[50..], &[Settings::new().plant_feet(true)])?;
    crowd.reach(&every(&crowd, 5), &[Reach::to(Limb::LeftHand, [5.0, 1.5, 5.0]).fade(0.3)])?;
    crowd.reach(&every(&crowd, 9), &[Reach::to(Limb::RightFoot, [9.0, 0.5, 3.0]).fade(0.5)])?;
    for frame in 0..18 {
        give_commands(&mut crowd, frame)?;
        crowd.step(DT[frame % DT.len()])?;
        let count = crowd.agents().filter_map(|agent| agent.figure()).map(|figure| figure.names().len()).sum();
        let mut joints = vec![Joint::default(); count];
        let mut matrices = vec![[[0.0; 4]; 3]; count];
        match frame % 3 {
            0 => crowd.read_joints(crowd.ids(), Space::Local, &mut joints)?,
            1 => crowd.read_joints(crowd.ids(), Space::World([1.0, 2.0, 3.0]), &mut joints)?,
            _ => crowd.read_skinning(crowd.ids(), Space::Model, &mut matrices)?,
        }
        outputs.update(bytemuck::cast_slice(&joints));
        outputs.update(bytemuck::cast_slice(&matrices));
    }
    Ok((crowd, outputs))
}

/// Adds every bit of the last step's deltas, poses and events.
fn hash_outputs(crowd: &Crowd, hash: &mut Xxh3) {
    for column in crowd.deltas().into_iter().flatten().chain(crowd.poses().into_iter().flatten()) {
        hash.update(bytemuck::cast_slice(column));
    }
    for event in crowd.events() {
        let marker = event.marker.map_or(u64::MAX, u64::from);
        hash.update(bytemuck::bytes_of(&[event.number, event.kind as u64, marker, event.count]));
    }
}

/// Every built-in clip, forward and backward, among slopes, ledges and walls.
fn crowd_on_rough_ground(bank: Bank, options: Options) -> Result<Crowd> {
    let height = |x: u32, z: u32| {
        f64::from((x * 7 + z * 3) % 5) * 0.05 + if (x / 6 + z / 9).is_multiple_of(3) { 1.5 } else { 0.0 }
    };
    let heights: Vec<Vec<_>> = (0..40).map(|z| (0..40).map(|x| height(x, z)).collect()).collect();
    let walls: Vec<_> = (0..7).map(f64::from).map(|i| [i * 3.0, i, i * 3.0 + 2.0, i + 9.0]).collect();
    let mut crowd = Crowd::with_options(bank, options)?;
    crowd.set_world(World::new().with_terrain(Terrain::new([0.0, 0.0], 0.5, &heights)?).with_walls(&walls)?);
    let clips: Vec<_> = crowd.bank().clips().map(|clip| (clip.id(), clip.duration())).collect();
    crowd.spawn((0..AGENTS).zip(clips.iter().cycle()).map(|(i, &(clip, duration))| {
        Spawn::new(clip)
            .position([f64::from(i % 17) * 1.1, 0.0, f64::from(i / 17) * 1.1])
            .heading(f64::from(i) * 0.7)
            .clip_time(duration * f64::from(i % 11) / 11.0)
            .rate([1.0, 0.83, -1.2, 1.17, 9.0, 0.0][i as usize % 6])
    }))?;
    Ok(crowd)
}

/// What the scenes leave out. Each frame gives one command to a different seventh of the crowd, so that features pile
/// up in many combinations, side by side in one vector.
fn give_commands(crowd: &mut Crowd, frame: usize) -> rootstep::Result<()> {
    use OffsetMode::{Accumulate, Auto, Interpolate, LockConsume, LockShrink, Release};
    let (all, bank, round) = (crowd.ids().to_vec(), crowd.bank().clone(), frame / 17);
    let ids: Vec<AgentId> = all.iter().copied().skip(frame % 7).step_by(7).collect();
    let clip = |name| bank.find(name);
    let modes = [Interpolate, LockShrink, Auto, Accumulate, Release, LockConsume];
    match frame % 17 {
        0 => crowd.set(&ids, &[Settings::new().radius(0.3).scale(1.1).velocity([0.4, 0.0, -0.2]).turn_rate(0.6)]),
        1 => crowd.play(&ids, &[Play::new(clip("jog_arc_left")?).fade(0.7).drop_outgoing(round % 2 == 1)]),
        2 => crowd.play(&ids, &[Play::new(clip("start_walk")?).then(clip("walk")?).inertialize(0.15)]),
        3 | 11 => {
            let blend =
                Blend::new(&[(clip("walk")?, 3.0), (clip("strafe_left")?, 2.0), (clip("jog_arc_right")?, 1.0)])?;
            crowd.blend(&ids, &[blend.sync(frame % 17 == 3).keep_speed(round % 2 == 0).fade(0.4)])
        }
        4 | 12 => {
            let offset = Offset::new().translation(modes[frame % 6]).rotation(modes[(frame + round) % 6]);
            crowd.offset(&ids, &[offset.max_distance(0.8).max_angle(1.0).max_speed_ratio(0.9)])
        }
        5 => warp_a_jump(crowd, &ids, [f64::INFINITY, 0.4][round % 2]),
        6 => {
            crowd.set(&ids, &[Settings::new().movement([Movement::Falling, Movement::Flying][round % 2])])?;
            crowd.move_by(&ids, &[Move::new().by([0.7, 1.0, 0.3]).turn(0.5)])
        }
        7 => {
            let modes = [Extraction::Off, Extraction::MontagesOnly, Extraction::Ignore, Extraction::Everything];
            crowd.set(&ids, &[Settings::new().extraction(modes[round % 4])])
        }
        8 => {
            let link = |&driver| Attach::new(driver).offset([0.2, 1.0, -0.3]).angle(0.4).sync(round % 2 == 0);
            let links: Vec<_> = ids[..10].iter().map(link).map(|link| link.drives_owner(round == 1)).collect();
            crowd.attach(&ids[10..20], &links)
        }
        9 => crowd.set(&ids[20..], &[Settings::new().apply(Apply::Controller)]),
        10 => crowd.advance(&ids, &[0.3]),
        13 => crowd.montage(&ids, &[Montage::new(clip("turn_180")?).rate(1.3).fade_in(0.1).fade_out(0.2)]),
        14 => crowd.write_back(&ids[20..], &[Transform { position: [4.0, 2.0, 12.0], heading: -2.0 }]),
        15 => crowd.despawn(&ids[..3]),
        _ => crowd.play(&ids, &[Play::new(clip("run")?).fade(0.3)]),
    }
}

fn warp_a_jump(crowd: &mut Crowd, ids: &[AgentId], max_stretch: f64) -> rootstep::Result<()> {
    crowd.montage(ids, &[Montage::new(crowd.bank().find("jump")?).fade_in(0.2)])?;
    let warp = |&id| {
        let [x, y, z] = crowd.agent(id)?.position();
        Ok(Warp::new().position([x + 1.0, y, z + 2.0]).heading(1.0).window(0.2, 1.1).max_stretch(max_stretch))
    };
    let warps = ids.iter().map(warp).collect::<rootstep::Result<Vec<_>>>()?;
    crowd.warp(ids, &warps)
}
