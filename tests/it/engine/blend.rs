use super::*;

#[test]
fn random_interruptions_never_make_speed_or_pose_jump() {
    const DT: f64 = 1.0 / 500.0;
    let clips: Vec<_> = (0..12)
        .map(|index| {
            let (size, seconds) = (f64::from(index), 0.5 + 0.07 * f64::from(index));
            let keys =
                [[0.0, 0.0, 0.3 + 0.1 * size, 0.0, 0.0], [seconds, 0.0, 0.3 + 0.1 * size, 0.5 * size * seconds, 0.0]];
            clip(&index.to_string(), &keys, looping().marker("left", 0.1).marker("right", 0.2 + 0.02 * size))
        })
        .collect();
    let (mut crowd, ids) = crowd_of(Bank::new(&clips).unwrap(), [Spawn::new(IDLE); 32]);
    let (mut random, mut crowded) = (Random(5), false);
    let shown = |agent: Agent| [delta(agent)[2] / DT, agent.pose().unwrap()[1].into()];
    let mut before: Vec<_> = crowd.agents().map(shown).collect();
    for _ in 0..1500 {
        for (index, id) in ids.chunks(1).enumerate() {
            let (chance, [a, b, c]) =
                (random.unit(), [(); 3].map(|()| ClipId::from_index(random.range(0.0, 12.0) as u32)));
            match chance / if index % 2 == 0 { 0.01 } else { 0.2 } {
                ..0.4 => crowd.play(id, &[Play::new(a).fade(random.range(0.3, 0.6))]).unwrap(),
                ..0.5 => crowd.play(id, &[Play::new(a).inertialize(random.range(0.15, 0.3))]).unwrap(),
                // Synced clips change pace at each footfall, which is no fault of an interruption.
                ..1.0 => crowd.blend(id, &[Blend::new(&[(a, 1.0), (b, 2.0), (c, 0.5)]).unwrap().fade(0.4)]).unwrap(),
                _ => {}
            }
        }
        crowd.step(DT).unwrap();
        crowded |= crowd.agents().any(|agent| agent.layers().count() == 8);
        for (agent, before) in crowd.agents().zip(&mut before) {
            // Speeds span 5.5 m/s and heights 1.1 m, and no transition is quicker than 0.3 s.
            let now = shown(agent);
            assert!((now[0] - before[0]).abs() < 0.1 && (now[1] - before[1]).abs() < 0.02, "{before:?} to {now:?}");
            *before = now;
        }
    }
    assert!(crowded);
    crowd.check().unwrap();
}

#[test]
fn fading_into_and_out_of_sync_keeps_the_speed() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    let both = Blend::new(&[(AHEAD, 1.0), (DASH, 1.0)]).unwrap().fade(0.5);
    let mut speed = 1.0;
    for frame in 0..1200 {
        match frame {
            30 | 700 => crowd.blend(&ids, &[both.sync(true)]).unwrap(),
            500 => crowd.blend(&ids, &[both]).unwrap(),
            900 => crowd.play(&ids, &[Play::new(IDLE).fade(0.5)]).unwrap(),
            _ => {}
        }
        crowd.step(0.002).unwrap();
        let now = f64::from(crowd.deltas().unwrap()[2][0]) / 0.002;
        assert!((now - speed).abs() < 0.02, "frame {frame}: {speed} to {now}");
        speed = now;
    }
    assert_eq!(speed, 0.0);
}

#[test]
fn synced_clips_put_the_same_foot_down_together() {
    let walk = straight("walk", 1.0, 1.5, 0.9, looping().marker("left", 0.1).marker("right", 0.4));
    let jog = straight("jog", 0.6, 2.0, 0.9, looping().marker("right", 0.15).marker("left", 0.45));
    let bank = Bank::new(&[walk, jog]).unwrap();
    // From left to right takes (0.3 + 0.3)/2 s, and back (0.7 + 0.3)/2 s.
    for dt in [0.1, 1.0 / 60.0, 1.0 / 70.0] {
        let (mut crowd, ids) = crowd_of(bank.clone(), [Spawn::new(IDLE).clip_time(0.1)]);
        crowd.blend(&ids, &[Blend::new(&[(IDLE, 1.0), (AHEAD, 1.0)]).unwrap().sync(true)]).unwrap();
        let times = |crowd: &Crowd| {
            <[f64; 2]>::try_from(crowd.agent(ids[0]).unwrap().layers().map(|layer| layer.clip_time).collect::<Vec<_>>())
                .unwrap()
        };
        assert_near(times(&crowd), [0.1, 0.45], 1e-6);
        run(&mut crowd, 1.1, dt);
        assert_near(times(&crowd), [0.4, 0.15], 1e-5);
        run(&mut crowd, 0.5, dt);
        assert_near(position(&crowd, ids[0]), [0.0, 0.0, 3.5], 1e-4);
        crowd.seek(&ids, &[0.75]).unwrap();
        assert_near(times(&crowd), [0.75, 0.3], 1e-6);
    }
}

#[test]
fn dropping_the_outgoing_clip_fades_only_the_pose() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    crowd.play(&ids, &[Play::new(DASH).fade(1.0).drop_outgoing(true)]).unwrap();
    run(&mut crowd, 0.5, 0.1);
    assert_near([position(&crowd, ids[0])[2], crowd.poses().unwrap()[1][0].into()], [1.5, 0.7], 1e-5);
    run(&mut crowd, 0.5, 0.1);
    assert_eq!(crowd.agent(ids[0]).unwrap().layers().count(), 1);
}

#[test]
fn a_finished_transition_leaves_a_plain_agent() {
    let (mut crowd, ids) = simple(&[AHEAD; 2]);
    crowd.play(&ids, &[Play::new(IDLE).fade(0.2), Play::new(IDLE).inertialize(0.05)]).unwrap();
    run(&mut crowd, 3.0, 0.25);
    crowd.teleport(&ids, &[Teleport::new().position([0.0; 3])]).unwrap();
    crowd.seek(&ids, &[0.0]).unwrap();
    assert_eq!(crowd.hash(), simple(&[IDLE; 2]).0.hash());
}

#[test]
fn a_montage_that_replaces_another_does_not_make_the_pose_jump() {
    let (mut crowd, ids) = simple(&[IDLE]);
    crowd.montage(&ids, &[Montage::new(DASH).fade_in(0.1)]).unwrap();
    crowd.step(0.2).unwrap();
    crowd.montage(&ids, &[Montage::new(DODGE).rate(2.0).fade_in(0.2)]).unwrap();
    crowd.step(0.001).unwrap();
    assert_near([crowd.poses().unwrap()[1][0].into()], [0.5], 0.005);
    crowd.step(1.0).unwrap();
    assert_near(position(&crowd, ids[0]), [0.0, 0.0, 0.6 + 2.5], 1e-4);
}

#[test]
fn a_blend_that_takes_over_from_locomotion_keeps_the_speed() {
    for sync in [false, true] {
        let (mut crowd, ids) = simple(&[AHEAD]);
        crowd.steer(&ids, &[Steer::velocity([0.0, 0.0, 1.2])]).unwrap();
        run(&mut crowd, 2.0, 0.01);
        crowd.blend(&ids, &[Blend::new(&[(AHEAD, 1.0), (IDLE, 1.0)]).unwrap().sync(sync).fade(0.5)]).unwrap();
        crowd.step(0.001).unwrap();
        assert_near([f64::from(crowd.deltas().unwrap()[2][0]) / 0.001], [1.2], 0.02);
    }
}

#[test]
fn synced_clips_keep_their_cycle_to_the_very_end_of_a_fade() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    crowd.blend(&ids, &[Blend::new(&[(AHEAD, 0.3), (DASH, 0.7)]).unwrap().sync(true)]).unwrap();
    crowd.play(&ids, &[Play::new(IDLE).fade(0.3)]).unwrap();
    crowd.step(0.299_99).unwrap();
    let time =
        |crowd: &Crowd| crowd.agent(ids[0]).unwrap().layers().find(|layer| layer.clip == AHEAD).unwrap().clip_time;
    let before = time(&crowd);
    crowd.step(8e-6).unwrap();
    assert_near([(time(&crowd) - before) / 8e-6], [1.0 / 0.65], 1e-4);
}
