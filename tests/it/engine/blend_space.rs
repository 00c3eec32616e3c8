use super::*;

fn space(names: &[&str], sync: bool) -> BlendSpace {
    let bank = Bank::builtin();
    let clips: Vec<_> = names.iter().map(|name| bank.find(name).unwrap()).collect();
    BlendSpace::new(&bank, &clips).unwrap().sync(sync)
}

/// The mean velocity, in its own frame, and turn rate of an agent that plays each blend.
fn delivered(blends: &[Blend]) -> Vec<[f64; 3]> {
    let (mut crowd, ids) = crowd_of(Bank::builtin(), blends.iter().map(|_| Spawn::new(ClipId::from_index(0))));
    crowd.blend(&ids, blends).unwrap();
    let mut means = vec![[0.0; 3]; blends.len()];
    for _ in 0..1200 {
        crowd.step(1.0 / 30.0).unwrap();
        for (mean, agent) in means.iter_mut().zip(crowd.agents()) {
            let [x, _, z, yaw] = delta(agent).map(|part| part / 40.0);
            let (sin, cos) = libm::sincos(agent.heading().radians() - 20.0 * yaw);
            *mean = [mean[0] + x * cos - z * sin, mean[1] + z * cos + x * sin, mean[2] + yaw];
        }
    }
    means
}

#[test]
fn a_line_of_clips_delivers_every_speed_between_its_ends() {
    for sync in [false, true] {
        let space = space(&["run", "idle", "strafe_left", "walk", "walk_back", "walk_arc_left", "creep"], sync);
        assert_near(space.speeds(), [-0.9, 4.2], 0.005);
        let speeds: Vec<_> = (-15..50).map(|tenths| f64::from(tenths) / 10.0).collect();
        let blends: Vec<_> = speeds.iter().map(|&speed| space.at_speed(speed).unwrap()).collect();
        for (speed, got) in speeds.into_iter().zip(delivered(&blends)) {
            assert_near(got, [0.0, speed.clamp(-0.9, 4.2), 0.0], 0.005);
        }
    }
}

const ALL_WAYS: [&str; 12] = [
    "idle",
    "walk",
    "jog",
    "walk_back",
    "strafe_left",
    "strafe_right",
    "walk_arc_left",
    "walk_arc_right",
    "jog_arc_left",
    "jog_arc_right",
    "turn_left",
    "turn_right",
];

#[test]
fn a_space_delivers_velocities_and_turn_rates_within_its_reach() {
    let mut random = Random(1);
    for sync in [false, true] {
        let space = space(&ALL_WAYS, sync);
        let mut target = || [random.range(-0.25, 0.25), random.range(-0.3, 1.5), random.range(-0.4, 0.4)];
        let targets: Vec<_> = (0..100).map(|_| target()).collect();
        let blends: Vec<_> = targets.iter().map(|&[x, z, turn]| space.at([x, 0.0, z], turn).unwrap()).collect();
        targets.into_iter().zip(delivered(&blends)).for_each(|(target, got)| assert_near(got, target, 0.01));
    }
}

#[test]
fn weights_change_smoothly_and_use_near_clips() {
    let (space, jog) = (space(&ALL_WAYS, false), Bank::builtin().find("jog").unwrap());
    let weights = |step: i32| {
        let time = f64::from(step) / 10_000.0;
        let blend = space.at([libm::sin(3.0 * time), 0.0, 2.0 * libm::sin(2.0 * time) + 1.0], libm::cos(time)).unwrap();
        let mut all = [0.0; 32];
        blend.weights().for_each(|(clip, weight)| all[clip.index() as usize] = weight);
        all
    };
    (0..63_000).for_each(|step| assert_near(weights(step), weights(step + 1), 0.03));
    assert!(space.at([0.1, 0.0, 0.7], 0.0).unwrap().weights().all(|(clip, _)| clip != jog));
}

#[test]
fn what_is_out_of_reach_gets_the_nearest_blend() {
    let space = space(&["idle", "walk", "run"], true);
    let blends = [space.at([1.0, 0.0, 2.0], -3.0), space.at([0.0, 0.0, 1e6], 0.0), space.at([0.0, 0.0, -1.0], 0.0)];
    for (got, speed) in delivered(&blends.map(Result::unwrap)).into_iter().zip([2.0, 4.2, 0.0]) {
        assert_near(got, [0.0, speed, 0.0], 0.005);
    }
}

#[test]
fn bad_spaces_and_targets_are_refused() {
    let bank = simple_bank();
    assert!(BlendSpace::new(&bank, &[]).unwrap_err().to_string().contains("at least one"));
    assert!(BlendSpace::new(&bank, &[AHEAD, DODGE]).unwrap_err().to_string().contains("\"dodge\" plays once"));
    assert_eq!(BlendSpace::new(&bank, &[ClipId::from_index(99)]).unwrap_err().kind(), ErrorKind::UnknownClip);
    let lone = BlendSpace::new(&bank, &[IDLE]).unwrap();
    assert!(lone.at_speed(f64::NAN).is_err() && lone.at([0.0; 3], f64::INFINITY).is_err());
    assert!(lone.at([1.0; 3], 1.0).unwrap().weights().eq([(IDLE, 1.0)]));
}
