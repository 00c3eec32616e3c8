//! The engine against the plain reference, on random clips, worlds and frame times.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rootstep::lab::reference::{Effect, Mismatch, Reference, State, Tally};
use rootstep::lab::stress::{random_clips, random_world};
use rootstep::{
    AgentId, Apply, Attach, Backend, Bank, Blend, Clip, ClipId, ClipSettings, Crowd, Extraction, Montage, Move,
    Movement, Offset, OffsetMode, Options, Play, RootTrack, Settings, Spawn, Terrain, Warp, World,
};

const CLIPS: u32 = 8;

/// An agent's clip, how far through it, its rate, its x and z, and its heading.
type Start = (u32, f64, f64, [f64; 2], f64);

/// Gives the agent of some index a feature. Neighbours get different ones, so that they share a vector.
type Dress = fn(&mut Crowd, &[AgentId], usize) -> rootstep::Result<()>;

fn clip(index: usize) -> ClipId {
    ClipId::from_index(index as u32 % CLIPS)
}

fn starts() -> impl Strategy<Value = Vec<Start>> {
    let rate = prop_oneof![Just(1.0), Just(0.0), -3.0..3.0];
    prop::collection::vec((0..CLIPS, 0.0..=1.0, rate, [-8.0..8.0, -8.0..8.0], -4.0..4.0), 17..30)
}

fn frame_times() -> impl Strategy<Value = Vec<f64>> {
    let dt = prop_oneof![8 => Just(1.0 / 60.0), 2 => Just(0.0), 8 => 0.0..0.5, 1 => 0.5..6.0];
    prop::collection::vec(dt, 6..12)
}

fn crowd(clips: &[Clip], world: &World, backend: Backend) -> Crowd {
    let options = Options::new().backend(backend).events(1 << 14);
    let mut crowd = Crowd::with_options(Bank::new(clips).unwrap(), options).unwrap();
    crowd.set_world(world.clone());
    crowd
}

fn agree(seed: u64, world: &World, starts: &[Start], dts: &[f64], dress: Dress) -> Result<(), TestCaseError> {
    let (clips, backends) = (random_clips(seed, CLIPS as usize).unwrap(), Vec::from_iter(Backend::available()));
    let mut crowd = crowd(&clips, world, backends[seed as usize % backends.len()]);
    let spawn = |&(index, share, rate, [x, z], heading): &Start| {
        let spawn = Spawn::new(ClipId::from_index(index)).clip_time(share * clips[index as usize].duration());
        spawn.rate(rate).position([x, 1.0, z]).heading(heading)
    };
    let ids = crowd.spawn(starts.iter().map(spawn)).unwrap().to_vec();
    (0..ids.len()).for_each(|index| dress(&mut crowd, &ids, index).unwrap());

    let (reference, mut tally) = (Reference::new(&clips, world), Tally::default());
    for (frame, &dt) in dts.iter().enumerate() {
        let mut state = State::default();
        reference.step(&mut crowd, dt, &mut state).unwrap();
        prop_assert_eq!(reference.check_step(&state, &crowd, &mut tally), Ok(()), "frame {}", frame);

        let (id, by, turn) = ([ids[frame]], [3.0 - dt, 0.0, frame as f64 - 5.0], dt);
        let before = reference.read_some(&crowd, &id);
        crowd.move_by(&id, &[Move::new().by(by).turn(turn)]).unwrap();
        let after = reference.read_some(&crowd, &id);
        prop_assert_eq!(reference.check_command(&before, &[Effect::Move { by, turn }], after, &mut tally), Ok(()));
    }
    prop_assert_eq!(tally.compared as usize, (ids.len() + 1) * dts.len());
    Ok(())
}

fn modes(crowd: &mut Crowd, ids: &[AgentId], index: usize) -> rootstep::Result<()> {
    use OffsetMode::*;
    let extraction = [Extraction::Everything, Extraction::Off, Extraction::Everything, Extraction::Ignore][index % 4];
    let settings = Settings::new().extraction(extraction).radius([0.3, 0.0, 0.8][index % 3]).scale(1.5);
    let settings = match index % 5 {
        0 => settings.movement(Movement::Falling),
        1 => settings.movement(Movement::Flying),
        2 => settings.velocity([2.0, 0.0, -3.0]).turn_rate(1.0),
        3 => settings.apply(Apply::Controller),
        _ => settings,
    };
    crowd.set(&[ids[index]], &[settings])?;
    let modes = [Hold, Accumulate, Interpolate, Release, LockConsume, LockShrink, Auto];
    let offset = Offset::new().translation(modes[index % 7]).rotation(modes[index / 2 % 7]).max_distance(2.0);
    crowd.offset(&[ids[index]], &[offset])
}

fn transitions(crowd: &mut Crowd, ids: &[AgentId], index: usize) -> rootstep::Result<()> {
    let (id, play) = (&[ids[index]], Play::new(clip(index)));
    let blend = Blend::new(&[(clip(index), 1.0), (clip(index + 3), 2.0), (clip(index / 2), 0.5)])?;
    match index % 7 {
        0 => crowd.play(id, &[play.fade(0.4).drop_outgoing(index % 2 == 1)]),
        1 => crowd.play(id, &[play.inertialize(0.1)]),
        2 => crowd.play(id, &[Play::new(clip(1)).then(clip(index))]),
        3 => crowd.blend(id, &[blend.keep_speed(true)]),
        4 => crowd.blend(id, &[blend.sync(true).fade(0.3)]),
        5 => crowd.montage(id, &[Montage::new(clip(index)).fade_in(0.1).fade_out(0.2)]),
        _ => Ok(()),
    }
}

fn warps_and_attachments(crowd: &mut Crowd, ids: &[AgentId], index: usize) -> rootstep::Result<()> {
    let (id, warp) = (&[ids[index]], Warp::new().position([2.0, 1.0, -1.0]).heading(2.0));
    match index % 4 {
        0 => crowd.montage(id, &[Montage::new(clip(index / 4))]).and_then(|()| crowd.warp(id, &[warp])),
        1 => crowd
            .play(id, &[Play::new(clip(5))])
            .and_then(|()| crowd.warp(id, &[warp.point([0.3, 1.0, 0.5]).max_stretch(2.0)])),
        _ => {
            let attach = Attach::new(ids[index - 1]).offset([0.5, 1.0, -0.2]).angle(1.0);
            crowd.attach(id, &[attach.sync(index.is_multiple_of(3)).drives_owner(index.is_multiple_of(5))])
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn playback_matches_at_any_step(seed: u64, starts in starts(), mut dts in frame_times(), leap in 10.0..1e5) {
        dts.push(leap);
        agree(seed, &World::new(), &starts, &dts, |_, _, _| Ok(()))?;
    }

    #[test]
    fn modes_match_among_walls_and_terrain(seed: u64, starts in starts(), dts in frame_times()) {
        agree(seed, &random_world(seed, [0.0; 2]).unwrap(), &starts, &dts, modes)?;
    }

    #[test]
    fn fades_blends_and_montages_match(seed: u64, starts in starts(), dts in frame_times()) {
        agree(seed, &World::new(), &starts, &dts, transitions)?;
    }

    #[test]
    fn warps_and_attachments_match(seed: u64, starts in starts(), dts in frame_times()) {
        agree(seed, &random_world(seed, [0.0; 2]).unwrap(), &starts, &dts, warps_and_attachments)?;
    }
}

/// One step of a glider in one world, checked by a reference that believes in another speed and world.
fn misjudged(speeds: [f64; 2], worlds: [World; 2], dt: f64) -> (Result<(), Mismatch>, u64) {
    let glide = |speed| RootTrack::from_velocity([0.0, 0.0, speed], 1.0)?.bake("glide", &ClipSettings::new());
    let [real, believed] = speeds.map(|speed| [glide(speed).unwrap()]);
    let mut crowd = crowd(&real, &worlds[0], Backend::Auto);
    let ids = crowd.spawn([Spawn::new(clip(0))]).unwrap().to_vec();
    crowd.set(&ids, &[Settings::new().radius(0.25)]).unwrap();
    let (reference, mut tally) = (Reference::new(&believed, &worlds[1]), Tally::default());
    let mut state = State::default();
    reference.step(&mut crowd, dt, &mut state).unwrap();
    (reference.check_step(&state, &crowd, &mut tally), tally.borderline)
}

#[test]
fn five_micrometres_too_far_is_a_mismatch() {
    let (result, _) = misjudged([1.0003, 1.0], [World::new(), World::new()], 1.0 / 60.0);
    assert_eq!(result.unwrap_err().field, "z");
}

#[test]
fn passing_through_a_ring_of_walls_is_a_mismatch() {
    let ring = [[-1.0, -1.0, 1.0, -1.0], [1.0, -1.0, 0.0, 1.0], [0.0, 1.0, -1.0, -1.0]];
    let (result, _) = misjudged([1.0; 2], [World::new(), World::new().with_walls(&ring).unwrap()], 5.0);
    assert_eq!(result.unwrap_err().field, "inside ring of walls 0");
}

#[test]
fn a_slope_of_just_sixty_degrees_may_go_either_way_and_one_of_sixty_one_may_not() {
    let ramp = |slope: f64| World::new().with_terrain(Terrain::new([0.0, 0.5], 1.0, &[[0.0], [slope]]).unwrap());
    let (gentle, steep) = (3_f64.sqrt() - 2e-7, 3_f64.sqrt() + 2e-7);
    assert_eq!(misjudged([30.0; 2], [ramp(gentle), ramp(steep)], 1.0 / 30.0), (Ok(()), 1));
    assert_eq!(misjudged([30.0; 2], [ramp(gentle), ramp(1.8)], 1.0 / 30.0).0.unwrap_err().field, "z");
}
