//! The right values for faults that stress runs have found.

use rootstep::{
    AgentId, Apply, Attach, Bank, Blend, Clip, ClipId, ClipSettings, Crowd, EventKind, Extraction, Montage, Offset,
    OffsetMode, Options, Play, Playback, RootTrack, Settings, Spawn, Steer, Transform,
};

const FIRST: ClipId = ClipId::from_index(0);
const SECOND: ClipId = ClipId::from_index(1);

/// A second at 1 m/s along +Z, turning by `yaw` on the way.
fn glide(name: &str, yaw: f64, settings: &ClipSettings) -> Clip {
    let keys = [(0.0, [0.0; 3], [0.0; 3]), (1.0, [0.0, 0.0, 1.0], [yaw, 0.0, 0.0])];
    RootTrack::from_angles(keys).unwrap().bake(name, settings).unwrap()
}

fn crowd(clips: &[Clip], agents: &[Spawn]) -> (Crowd, Vec<AgentId>) {
    let mut crowd = Crowd::with_options(Bank::new(clips).unwrap(), Options::new().events(64)).unwrap();
    let ids = crowd.spawn(agents.iter().copied()).unwrap().to_vec();
    (crowd, ids)
}

#[test]
fn a_limping_clip_keeps_its_pace_over_many_synced_strides_in_one_pass() {
    let limp = glide("limp", 0.0, &ClipSettings::new().marker("left", 0.0).marker("right", 0.2));
    for rate in [100.0, -100.0] {
        let (mut crowd, ids) = crowd(std::slice::from_ref(&limp), &[Spawn::new(FIRST).rate(rate)]);
        crowd.blend(&ids, &[Blend::new(&[(FIRST, 1.0)]).unwrap().sync(true)]).unwrap();
        crowd.step(0.025).unwrap();
        assert!((crowd.positions()[2][0] - rate * 0.025).abs() < 1e-4);
    }
}

#[test]
fn a_still_ping_pong_hands_over_at_once_in_either_direction() {
    let still = RootTrack::from_angles([(0.0, [0.0; 3], [0.0; 3])]).unwrap();
    let still = still.bake("still", &ClipSettings::new().playback(Playback::PingPong)).unwrap();
    let clips = [still, glide("glide", 0.0, &ClipSettings::new())];
    let (mut crowd, ids) = crowd(&clips, &[1.0, -1.0].map(|rate| Spawn::new(FIRST).rate(rate)));
    crowd.play(&ids, &[Play::new(FIRST).then(SECOND)]).unwrap();
    crowd.step(0.5).unwrap();
    let [_, _, z] = crowd.positions();
    assert!((z[0] - 0.5).abs() < 1e-6 && (z[1] + 0.5).abs() < 1e-6, "{z:?}");
}

#[test]
fn a_loop_that_is_locked_to_a_finished_one_shot_stands_still() {
    let once = glide("once", 0.0, &ClipSettings::new().playback(Playback::Once));
    let (mut crowd, ids) = crowd(&[once, glide("loop", 0.0, &ClipSettings::new())], &[FIRST, SECOND].map(Spawn::new));
    crowd.attach(&ids[1..], &[Attach::new(ids[0]).sync(true).drives_owner(true)]).unwrap();
    (0..12).for_each(|_| crowd.step(0.25).unwrap());
    assert!((crowd.positions()[2][0] - 1.0).abs() < 1e-6);
    assert_eq!(crowd.events(), []);
}

#[test]
fn inertia_that_takes_a_pass_beyond_half_a_turn_does_not_reverse_its_travel() {
    // At this rate, one pass of the two clips turns by 4 and 3 radians.
    let clips = [glide("sharp", 4.0, &ClipSettings::new()), glide("gentle", 3.0, &ClipSettings::new())];
    let (mut crowd, ids) = crowd(&clips, &[Spawn::new(FIRST).rate(30.0)]);
    crowd.play(&ids, &[Play::new(SECOND).inertialize(100.0)]).unwrap();
    crowd.step(1.0 / 30.0).unwrap();
    // The second clip's metre along +Z, swung by half of the extra radian.
    let [x, _, z] = crowd.agent(ids[0]).unwrap().position();
    assert!((libm::atan2(x, z) - 0.5).abs() < 0.05, "{x}, {z}");
}

#[test]
fn a_steered_agent_under_a_controller_decides_the_same_with_deltas_off() {
    let hash = |deltas: bool| {
        let mut crowd = Crowd::with_options(Bank::builtin(), Options::new().deltas(deltas)).unwrap();
        let ids = crowd.spawn([Spawn::new(crowd.bank().find("walk").unwrap())]).unwrap().to_vec();
        crowd.set(&ids, &[Settings::new().apply(Apply::Controller)]).unwrap();
        crowd.steer(&ids, &[Steer::to([1.0, 0.0, -1.0])]).unwrap();
        crowd.step(3.0).unwrap();
        crowd.hash()
    };
    assert_eq!(hash(false), hash(true));
}

#[test]
fn a_finished_one_shot_fades_into_a_synced_blend_from_its_last_pose() {
    let bank = Bank::builtin();
    let (sit, walk) = (bank.clip(bank.find("sit_left").unwrap()).unwrap(), bank.find("walk").unwrap());
    let mut crowd = Crowd::new(bank.clone());
    let ids = crowd.spawn([Spawn::new(sit.id()).clip_time(sit.duration())]).unwrap().to_vec();
    let seated = crowd.poses().unwrap()[1][0];
    crowd.blend(&ids, &[Blend::new(&[(walk, 1.0)]).unwrap().sync(true).fade(0.5)]).unwrap();
    crowd.blend(&ids, &[Blend::new(&[(sit.id(), 1.0)]).unwrap().sync(true).fade(0.5)]).unwrap();
    crowd.step(0.0).unwrap();
    assert!((crowd.poses().unwrap()[1][0] - seated).abs() < 1e-6);
}

#[test]
fn a_snapshot_taken_just_after_a_detach_restores_a_free_agent() {
    let (mut crowd, ids) = crowd(&[glide("glide", 0.0, &ClipSettings::new())], &[Spawn::new(FIRST); 2]);
    crowd.attach(&ids[1..], &[Attach::new(ids[0]).sync(true).drives_owner(true)]).unwrap();
    crowd.step(0.25).unwrap();
    crowd.detach(&ids[1..]).unwrap();
    let snapshot = crowd.snapshot().unwrap();
    crowd.step(0.25).unwrap();
    crowd.restore(&snapshot).unwrap();
    crowd.step(0.25).unwrap();
    assert!(crowd.positions()[2].iter().all(|z| (z - 0.5).abs() < 1e-6), "{:?}", crowd.positions());
}

#[test]
fn a_clip_that_is_synced_to_within_an_instant_of_its_end_loops_only_going_back() {
    let long = RootTrack::from_velocity([0.0; 3], 1000.0).unwrap().bake("long", &ClipSettings::new()).unwrap();
    let agents = [1.0, -1.0].map(|rate| Spawn::new(FIRST).clip_time(1000.0 - 1e-7).rate(rate));
    let (mut crowd, ids) = crowd(&[long, glide("glide", 0.0, &ClipSettings::new())], &agents);
    crowd.blend(&ids, &[Blend::new(&[(SECOND, 1.0)]).unwrap().sync(true)]).unwrap();
    crowd.step(0.01).unwrap();
    assert_eq!(Vec::from_iter(crowd.events().iter().map(|event| event.agent)), [ids[1]]);
}

#[test]
fn a_driven_owner_with_extraction_off_consumes_no_delta_under_a_controller() {
    let (mut crowd, ids) = crowd(&[glide("glide", 0.0, &ClipSettings::new())], &[Spawn::new(FIRST); 2]);
    let owner = &ids[..1];
    crowd.set(owner, &[Settings::new().extraction(Extraction::Off).apply(Apply::Controller)]).unwrap();
    crowd.offset(owner, &[Offset::new().translation(OffsetMode::LockConsume)]).unwrap();
    crowd.attach(&ids[1..], &[Attach::new(ids[0]).drives_owner(true)]).unwrap();
    crowd.step(0.5).unwrap();
    crowd.write_back(owner, &[Transform::default()]).unwrap();
    assert_eq!(crowd.agent(ids[0]).unwrap().offset().translation, [0.0; 3]);
}

#[test]
fn a_fast_one_shot_that_ends_an_instant_early_still_raises_its_last_events() {
    let once = ClipSettings::new().playback(Playback::Once).marker("first", 0.0).marker("last", 1.0);
    let clips = [glide("walk", 0.0, &ClipSettings::new()), glide("lunge", 0.0, &once)];
    let (mut crowd, ids) = crowd(&clips, &[0.0, 4.0, -4.0].map(|rate| Spawn::new(FIRST).rate(rate)));
    crowd.montage(&ids[..1], &[Montage::new(SECOND).rate(4.0)]).unwrap();
    crowd.play(&ids[1..], &[0.0, 1.0].map(|time| Play::new(SECOND).clip_time(time).then(FIRST))).unwrap();
    // This leaves two nanoseconds of the clip, and half a nanosecond of the crowd's time.
    crowd.step(0.25 - 5e-10).unwrap();
    for &id in &ids {
        let kinds = Vec::from_iter(crowd.events().iter().filter(|event| event.agent == id).map(|event| event.kind));
        assert_eq!(kinds, [EventKind::Marker, EventKind::Marker, EventKind::End]);
        assert_eq!(crowd.agent(id).unwrap().clip(), FIRST);
    }
}
