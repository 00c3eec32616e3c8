use super::*;

#[test]
fn warps_land_within_a_millimetre_and_a_hundredth_of_a_degree_at_any_frame_rate() {
    let (bank, mut random) = (Bank::builtin(), Random(11));
    let one_shots: Vec<_> =
        bank.clips().filter(|clip| clip.playback() == Playback::Once).map(|clip| clip.id()).collect();
    for dt in [1.0 / 500.0, 1.0 / 60.0, 1.0 / 7.0, 6.0] {
        let spawn = |_| {
            Spawn::new(random.pick(&one_shots))
                .position([5e4, 0.0, 5e4])
                .heading(random.range(-PI, PI))
                .rate(random.range(0.7, 2.0))
        };
        let (mut crowd, ids) = crowd_of(bank.clone(), (0..64).map(spawn).collect::<Vec<_>>());
        crowd.set(&ids[..32], &[Settings::new().movement(Movement::Flying).scale(1.3)]).unwrap();
        crowd.montage(&ids[16..48], &[Montage::new(one_shots[0]).rate(1.1)]).unwrap();
        crowd.set(&ids[16..48], &[Settings::new().rate(0.0)]).unwrap();
        let targets: Vec<_> = ids
            .iter()
            .map(|_| ([5e4 + random.range(-4.0, 4.0), 1.0, 5e4 + random.range(-4.0, 4.0)], random.range(-PI, PI)))
            .collect();
        crowd
            .warp(
                &ids,
                &targets
                    .iter()
                    .map(|&(place, heading)| Warp::new().position(place).heading(heading))
                    .collect::<Vec<_>>(),
            )
            .unwrap();
        run(&mut crowd, 6.0, dt);
        for (agent, ([x, y, z], heading)) in crowd.agents().zip(targets) {
            assert_near(agent.position(), [x, if agent.number() < 32 { y } else { 0.0 }, z], 1e-4);
            assert!(libm::remainder(agent.heading().radians() - heading, TAU).to_degrees().abs() < 1e-3);
            assert_near(agent.warp_miss().unwrap().translation, [0.0; 3], 1e-4);
        }
    }
}

#[test]
fn repeating_a_target_changes_nothing() {
    let (mut crowd, ids) = simple(&[DODGE; 2]);
    let warp = [Warp::new().position([2.0, 0.0, 2.0]).heading(2.0)];
    crowd.warp(&ids, &warp).unwrap();
    for _ in 0..7 {
        crowd.step(0.1).unwrap();
        crowd.warp(&ids[1..], &warp).unwrap();
        assert_eq!(position(&crowd, ids[0]), position(&crowd, ids[1]));
    }
    assert_near(position(&crowd, ids[0]), [1.75, 0.0, 1.75], 1e-5);
}

#[test]
fn a_point_lands_on_the_target_and_a_stretch_limit_reports_what_it_leaves() {
    for dt in [1.0 / 60.0, 1.0] {
        let (mut crowd, ids) = simple(&[DODGE; 2]);
        let hand = Warp::new().position([3.0, 1.0, 3.0]).heading(PI / 2.0).point([0.0, 1.0, 0.5]);
        crowd.warp(&ids, &[hand, Warp::new().position([0.0, 0.0, 4.0]).max_stretch(0.2)]).unwrap();
        let arrivals =
            |_| (crowd.step(dt), crowd.events().iter().filter(|event| event.kind == EventKind::Arrived).count()).1;
        assert_eq!((0..(1.0 / dt).round() as usize).map(arrivals).sum::<usize>(), 2);
        assert_near(position(&crowd, ids[0]), [2.5, 0.0, 3.0], 1e-5);
        assert_near(position(&crowd, ids[1]), [0.0, 0.0, 3.0], 1e-5);
        assert_near(crowd.agent(ids[1]).unwrap().warp_miss().unwrap().translation, [0.0, 0.0, 1.0], 1e-5);
    }
}

#[test]
fn a_controller_that_is_held_back_still_ends_on_the_target() {
    let (mut crowd, ids) = simple(&[DODGE]);
    crowd.set(&ids, &[Settings::new().apply(Apply::Controller)]).unwrap();
    crowd.warp(&ids, &[Warp::new().position([1.0, 0.0, 3.0])]).unwrap();
    for frame in 0..10 {
        crowd.step(0.1).unwrap();
        let (agent, share) = (crowd.agent(ids[0]).unwrap(), if frame < 4 { 0.5 } else { 1.0 });
        let position = [0, 1, 2].map(|axis| agent.position()[axis] + share * delta(agent)[axis]);
        crowd.write_back(&ids, &[Transform { position, heading: 0.0 }]).unwrap();
    }
    assert_near(position(&crowd, ids[0]), [1.0, 0.0, 3.0], 1e-5);
}
