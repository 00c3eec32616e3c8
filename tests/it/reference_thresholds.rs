//! Narrow thresholds that the reference must forgive, each beside a fault that it must not.

use rootstep::lab::reference::{Reference, State, Tally};
use rootstep::{
    Bank, Clip, ClipId, ClipSettings, Crowd, Movement, Options, RootTrack, Settings, Spawn, Teleport, Terrain, World,
};

fn spawn() -> Spawn {
    Spawn::new(ClipId::from_index(0))
}

fn glide(velocity: [f64; 3]) -> Clip {
    RootTrack::from_velocity(velocity, 1.0).unwrap().bake("glide", &ClipSettings::new()).unwrap()
}

/// Steps one agent in the `real` world. Gives the crowd, and whether a reference in the `believed` one found that
/// borderline, or else the field that it found wrong.
fn judged(
    clip: &Clip,
    (spawn, settings): (Spawn, Settings),
    [real, believed]: [World; 2],
    dt: f64,
) -> (Crowd, Result<bool, String>) {
    let clips = std::slice::from_ref(clip);
    let mut crowd = Crowd::with_options(Bank::new(clips).unwrap(), Options::new().threads(1)).unwrap();
    crowd.set_world(real);
    let ids = crowd.spawn([spawn]).unwrap().to_vec();
    crowd.set(&ids, &[settings]).unwrap();
    let (reference, mut tally) = (Reference::new(clips, &believed), Tally::default());
    let mut state = State::default();
    reference.step(&mut crowd, dt, &mut state).unwrap();
    let result = reference.check_step(&state, &crowd, &mut tally);
    (crowd, result.map(|()| tally.borderline > 0).map_err(|mismatch| mismatch.field))
}

fn is_falling(crowd: &Crowd) -> bool {
    crowd.agents().all(|agent| agent.movement() == Movement::Falling)
}

#[test]
fn on_a_sixty_degree_ramp_only_a_stop_at_its_foot_or_a_whole_step_will_do() {
    // The ramp rises from z = 0.5, and the agent goes a metre.
    let world = World::new().with_terrain(Terrain::new([0.0, 0.5], 1.0, &[[0.0], [3_f64.sqrt()]]).unwrap());
    let clips = [glide([0.0, 0.0, 30.0])];
    let height = |z: f64| world.terrain().unwrap().height(0.0, z);
    // Judges an engine whose step ends there.
    let accepts = |y: f64, z: f64| {
        let mut crowd = Crowd::new(Bank::new(&clips).unwrap());
        crowd.set_world(world.clone());
        let ids = crowd.spawn([spawn()]).unwrap().to_vec();
        let (reference, mut state) = (Reference::new(&clips, &world), State::default());
        reference.step(&mut crowd, 1.0 / 30.0, &mut state).unwrap();
        crowd.teleport(&ids, &[Teleport::new().position([0.0, y, z])]).unwrap();
        reference.check_step(&state, &crowd, &mut Tally::default()).is_ok()
    };
    for z in [0.5, 1.0] {
        assert!(accepts(height(z), z), "{z}");
    }
    for z in [0.05, 0.4999, 0.5001, 0.75, 0.9999, 1.0001] {
        assert!(!accepts(height(z), z), "{z}");
    }
    // Each field is that of one outcome, but not of the same one.
    assert!(!accepts(height(1.0), 0.5));
}

#[test]
fn a_few_nanometres_across_a_sixty_degree_slope_may_round_to_straight_down_it() {
    // Along the clip's diagonal the slope is 46°. It is steep only within a milliradian of +X.
    let ramp = |slope: f64| World::new().with_terrain(Terrain::new([-0.25, 0.0], 1.0, &[[slope, 0.0]]).unwrap());
    // It begins so slowly that a step is less than one unit of its keys.
    let keys =
        [0.0, 0.01, 1.0].into_iter().zip([0.0, 1.0, 2.0]).map(|(s, time)| (time, [0.6 * s, 0.0, 0.8 * s], [0.0; 3]));
    let clip = RootTrack::from_angles(keys).unwrap().bake("creep", &ClipSettings::new()).unwrap();
    let steep = 3_f64.sqrt() + 6e-7;
    let mut falls = 0;
    for start in 2..60 {
        let agent = (spawn().clip_time(f64::from(start) * 1e-7).rate(100.0), Settings::new());
        let (crowd, result) = judged(&clip, agent, [ramp(steep), ramp(steep)], 3e-9);
        assert_eq!(result, Ok(is_falling(&crowd)), "from {start}");
        if is_falling(&crowd) {
            falls += 1;
            assert!(judged(&clip, agent, [ramp(steep), ramp(steep - 1e-4)], 3e-9).1.is_err());
        }
    }
    assert!(falls > 0);
}

#[test]
fn a_corridor_of_just_an_agents_width_may_hold_it_pass_after_pass_and_a_wider_one_may_not() {
    // The corridor runs along (0.6, 0.8).
    let corridor = |width: f64, doors: &[[f64; 4]]| {
        let wall = |side: f64| [0.8 * side - 60.0, -0.6 * side - 80.0, 0.8 * side + 60.0, -0.6 * side + 80.0];
        World::new().with_walls(&[&[wall(-width / 2.0), wall(width / 2.0)], doors].concat()).unwrap()
    };
    let (clip, door) = (glide([0.0, 0.0, 10.0]), [-0.3, 2.1, 2.1, 0.3]);
    for heading in [0.0, 0.3, 1.0, 1.5] {
        let agent = (spawn().heading(heading), Settings::new().radius(1.5).turn_rate(-0.5));
        assert_eq!(judged(&clip, agent, [corridor(3.0, &[]), corridor(3.0, &[])], 1.0).1.err(), None);
        assert!(judged(&clip, agent, [corridor(3.001, &[door]), corridor(3.001, &[])], 1.0).1.is_err());
    }
}

#[test]
fn with_no_gravity_a_faller_may_skim_level_ground_but_not_rising_ground() {
    // The ground falls along x, so that its height under the agent is rounded. Each row adds `rise`.
    let world = |rise: f64| {
        let rows = Vec::from_iter((0..500).map(|row| [300.07, 300.0].map(|height| height + rise * f64::from(row))));
        let terrain = Terrain::new([0.0; 2], 0.1, &rows).unwrap();
        World::new().with_gravity(0.0).unwrap().with_terrain(terrain)
    };
    // It gathers speed, so that no two passes are alike.
    let keys = (0..=60).map(|key| f64::from(key) / 30.0).map(|time| (time, [0.0, 0.0, 12.0 * time * time], [0.0; 3]));
    let (clip, mut ties) = (RootTrack::from_angles(keys).unwrap().bake("dash", &ClipSettings::new()).unwrap(), 0);
    for x in 1..10 {
        let agent = (spawn().position([f64::from(x) / 100.0, 0.0, 0.0]), Settings::new().movement(Movement::Falling));
        let (crowd, result) = judged(&clip, agent, [world(0.0), world(0.0)], 2.0);
        assert!(is_falling(&crowd));
        ties += u32::from(result.unwrap());
        assert!(judged(&clip, agent, [world(0.0), world(1e-4)], 0.3).1.is_err());
    }
    assert!(ties > 0);
}

#[test]
fn with_no_gravity_a_faller_may_hang_at_the_foot_of_a_cliff_but_not_under_it() {
    // A gully runs along z at x = 0, and the agent presses against its steep side.
    let world = |lift: f64| {
        let rows = [0.0, 0.07].map(|rise| [1.0, 0.0, 3.0].map(|height| 20.0 + height + rise + lift));
        World::new().with_gravity(0.0).unwrap().with_terrain(Terrain::new([-1.0, 0.0], 1.0, &rows).unwrap())
    };
    let (clip, mut ties) = (glide([6.0, 0.0, 0.0]), 0);
    for z in 1..10 {
        let agent = (spawn().position([0.0, 0.0, f64::from(z) / 10.3]), Settings::new().movement(Movement::Falling));
        let (crowd, result) = judged(&clip, agent, [world(0.0), world(0.0)], 10.0);
        assert!(is_falling(&crowd));
        ties += u32::from(result.unwrap());
        assert!(judged(&clip, agent, [world(0.0), world(1e-4)], 0.1).1.is_err());
    }
    assert!(ties > 0);
}
