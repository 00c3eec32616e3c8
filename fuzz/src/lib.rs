//! What the fuzz targets share.

use rootstep::{Bank, CheckSettings, ClipSettings, Crowd, Importer, Playback, Result, RootLock, RootTrack};
use rootstep::{FollowSettings, Trajectory, TrajectoryPlayer, TrajectorySettings};
use rootstep::{Joint, Limb, Options, Reach, Settings, Space, Spawn};

/// Any bytes must give an error that names the file, or clips that measure as finite and can be posed.
///
/// Their length picks the settings, so that a sample file is a seed for them all.
pub fn import(name: &str, bytes: &[u8]) {
    let settings = match bytes.len() % 3 {
        0 => ClipSettings::new(),
        1 => ClipSettings::new().skeleton(true),
        _ => ClipSettings::new().skeleton(true).mirror(true),
    };
    match Importer::new().read_bytes(name, bytes, &settings) {
        Err(error) => assert!(error.to_string().starts_with(name)),
        Ok(clips) => {
            assert!(!clips.is_empty());
            for clip in clips {
                let measured = clip.measure();
                let numbers = [measured.duration, measured.path_length, measured.top_speed, measured.yaw];
                assert!(numbers.iter().all(|number| number.is_finite()), "{measured:?}");
                assert!(clip.markers().iter().all(|marker| (0.0..=clip.duration()).contains(&marker.time)));
                clip.check(&CheckSettings::new()).unwrap();
                if let Ok(bank) = Bank::new(&[clip]) {
                    pose(&mut figures(&bank));
                }
            }
        }
    }
}

/// A sound bank or snapshot, patched as `input` says and given a right checksum again, so that its contents are read.
///
/// Each eleven bytes of `input` are a place, a width and a value.
pub fn tampered(sound: &[u8], input: &[u8]) -> Vec<u8> {
    const HEADER: usize = 32;
    let mut bytes = sound.to_vec();
    for [low, high, kind, value @ ..] in input.as_chunks::<11>().0 {
        let width = 1 << (kind & 3);
        let at = HEADER + usize::from(u16::from_le_bytes([*low, *high])) % (sound.len() - HEADER) / width * width;
        match kind {
            255 => bytes.resize(at + usize::from(value[0]), 0),
            _ => bytes.iter_mut().skip(at).zip(&value[..width]).for_each(|(byte, new)| *byte = *new),
        }
    }
    let version = u64::from_le_bytes(std::array::from_fn(|index| bytes[8 + index]));
    let seal = [bytes.len() as u64, xxhash_rust::xxh3::xxh3_64_with_seed(&bytes[HEADER..], version)];
    bytes[16..HEADER].copy_from_slice(seal.map(u64::to_le_bytes).as_flattened());
    bytes
}

/// A small bank with a clip of each playback mode, a locked one and a still pose.
pub fn small_bank() -> Result<Bank> {
    let keys = [(0.0, [0.0, 0.9, 0.0], [0.0; 3]), (1.0, [0.1, 1.0, 1.4], [0.02, 0.01, 0.0])];
    let (track, settings) =
        (RootTrack::from_angles(keys)?, ClipSettings::new().marker("left", 0.2).marker("right", 0.7));
    Bank::new(&[
        track.bake("loop", &settings)?,
        track.bake("once", &settings.clone().playback(Playback::Once))?,
        track.bake("locked", &settings.playback(Playback::PingPong).root_lock(RootLock::Zero))?,
        RootTrack::from_angles([keys[0]])?.bake("still", &ClipSettings::new())?,
    ])
}

/// Steps of every length, from none to many loops.
pub fn step(crowd: &mut Crowd) {
    for dt in [0.0, 1.0 / 60.0, 0.3, 2.5] {
        crowd.step(dt).unwrap();
    }
}

/// An agent on each clip. Those that have the limbs plant their feet and reach.
pub fn figures(bank: &Bank) -> Crowd {
    let mut crowd = Crowd::with_options(bank.clone(), Options::new().threads(1)).unwrap();
    for id in crowd.spawn(bank.clips().map(|clip| Spawn::new(clip.id()))).unwrap().to_vec() {
        _ = crowd.set(&[id], &[Settings::new().plant_feet(true)]);
        _ = crowd.reach(&[id], &[Reach::to(Limb::LeftHand, [0.3, 1.0, 0.4]).fade(0.2)]);
    }
    crowd
}

/// Steps a crowd. Each agent's joints must then be refused, or be finite.
pub fn pose(crowd: &mut Crowd) {
    step(crowd);
    for agent in crowd.agents() {
        let mut joints = vec![Joint::default(); agent.figure().map_or(0, |figure| figure.names().len())];
        if crowd.read_joints(&[agent.id()], Space::Model, &mut joints).is_ok() {
            assert!(joints.iter().flat_map(|joint| joint.position).all(f32::is_finite), "{joints:?}");
        }
    }
}

/// Any bytes must give an error that names the file, or a trajectory whose first frames are followed to finite places.
pub fn follow(bytes: &[u8], settings: &TrajectorySettings) {
    let trajectory = match Trajectory::from_bytes("a.txt", bytes, settings) {
        Err(error) => return assert!(error.to_string().starts_with("a.txt")),
        Ok(trajectory) => trajectory,
    };
    let Ok(mut player) = TrajectoryPlayer::new(trajectory, Bank::builtin(), &FollowSettings::new().dt(0.04)) else {
        return;
    };
    for _ in 0..50 {
        if player.step().is_err() {
            return;
        }
        assert!(player.crowd().positions().into_iter().flatten().all(|part| part.is_finite()));
    }
    assert!(player.report().error_p95_m.is_finite());
}
