use super::*;

#[test]
fn a_long_chain_follows_in_the_same_frame_whatever_its_order_in_memory() {
    let (mut crowd, mut ids) = simple(&[CORNER; 900]);
    crowd.set_options(Options::new().threads(2).chunk(256)).unwrap();
    let mut random = Random(2);
    ids.sort_by_cached_key(|_| random.unit().to_bits());
    let links: Vec<_> = ids[..899].iter().map(|&driver| Attach::new(driver).offset([0.5, 0.25, 0.0])).collect();
    crowd.attach(&ids[1..], &links).unwrap();
    assert_near(position(&crowd, ids[899]), [449.5, 224.75, 0.0], 1e-6);
    run(&mut crowd, 1.0, 0.25);
    assert_near(position(&crowd, ids[899]), [1.0, 224.75, 1.0 - 449.5], 1e-4);
    crowd.teleport(&ids[..1], &[Teleport::new().position([0.0; 3])]).unwrap();
    assert_near(position(&crowd, ids[899]), [0.0, 224.75, -449.5], 1e-4);
}

#[test]
fn a_frozen_driver_moved_by_code_carries_its_follower_until_it_is_removed() {
    let (mut crowd, ids) = simple(&[AHEAD, DASH]);
    crowd.set(&ids[1..], &[Settings::new().rate(0.0).velocity([2.0, 0.0, 0.0])]).unwrap();
    crowd.attach(&ids[..1], &[Attach::new(ids[1]).offset([0.0, 1.0, 0.0])]).unwrap();
    crowd.step(1.0).unwrap();
    assert_eq!(
        (position(&crowd, ids[0]), delta(crowd.agent(ids[0]).unwrap())),
        ([2.0, 1.0, 0.0], [2.0, 0.0, 0.0, 0.0])
    );
    crowd.despawn(&ids[1..]).unwrap();
    assert_eq!((position(&crowd, ids[0]), crowd.agent(ids[0]).unwrap().driver()), ([2.0, 1.0, 0.0], None));
    crowd.step(1.0).unwrap();
    assert_near(position(&crowd, ids[0]), [2.0, 1.0, 1.0], 1e-6);
}

#[test]
fn a_turning_child_swings_its_owner_round_it() {
    for dt in [1.0 / 60.0, 1.0] {
        let (mut crowd, ids) = simple(&[DASH, CORNER]);
        crowd.attach(&ids[1..], &[Attach::new(ids[0]).offset([2.0, 0.0, 0.0]).drives_owner(true)]).unwrap();
        run(&mut crowd, 1.0, dt);
        assert_near(position(&crowd, ids[1]), [3.0, 0.0, 1.0], 1e-4);
        assert_near(position(&crowd, ids[0]), [3.0, 0.0, 3.0], 1e-4);
    }
}

#[test]
fn a_child_publishes_its_delta_on_an_owner_under_a_controller() {
    let (mut crowd, ids) = simple(&[IDLE, AHEAD]);
    crowd.set(&ids[..1], &[Settings::new().apply(Apply::Controller)]).unwrap();
    crowd.attach(&ids[1..], &[Attach::new(ids[0]).angle(PI / 2.0).drives_owner(true)]).unwrap();
    crowd.step(0.5).unwrap();
    assert_eq!((position(&crowd, ids[0]), delta(crowd.agent(ids[0]).unwrap())), ([0.0; 3], [0.5, 0.0, 0.0, 0.0]));
    crowd.write_back(&ids[..1], &[Transform { position: [0.4, 0.0, 0.0], heading: 0.0 }]).unwrap();
    assert_eq!(position(&crowd, ids[1]), [0.4, 0.0, 0.0]);
}

#[test]
fn a_chain_keeps_one_phase_through_hitches_and_reverse_play() {
    let (mut crowd, ids) = simple(&[DASH, CORNER, AHEAD]);
    crowd.attach(&ids[..2], &[ids[1], ids[2]].map(|driver| Attach::new(driver).sync(true))).unwrap();
    for (rate, dt) in [(1.0, 0.3), (2.5, 4.1), (-1.0, 0.7), (0.0, 1.0), (1.0, 0.0), (-3.0, 0.01)] {
        crowd.set(&ids[2..], &[Settings::new().rate(rate)]).unwrap();
        crowd.step(dt).unwrap();
        let mut times = [0.0; 3];
        crowd.read_clip_times(&mut times).unwrap();
        assert_near(times, [times[2] / 2.0, times[2], times[2]], 1e-9);
    }
}

#[test]
fn a_follower_shares_its_drivers_offset() {
    let (mut crowd, ids) = simple(&[IDLE; 2]);
    crowd.attach(&ids[1..], &[Attach::new(ids[0]).offset([0.0, 0.0, 1.0])]).unwrap();
    crowd
        .offset(&ids[..1], &[Offset::new().translation(OffsetMode::Accumulate).rotation(OffsetMode::Accumulate)])
        .unwrap();
    crowd.move_by(&ids[..1], &[Move::new().by([3.0, 0.0, 0.0]).turn(1.0)]).unwrap();
    assert_near(crowd.agent(ids[1]).unwrap().visible().position, [0.0, 0.0, 1.0], 1e-6);
}

#[test]
fn a_phase_locked_child_travels_only_as_far_as_its_driver_plays() {
    type Change = fn(&mut Crowd, &[AgentId]) -> Result<()>;
    let cases: [(ClipId, Change, f64); 4] = [
        (DODGE, |_, _| Ok(()), 1.0),
        (IDLE, |crowd, ids| crowd.seek(ids, &[0.7]), 3.0),
        (IDLE, |crowd, ids| crowd.play(ids, &[Play::new(DASH).clip_time(0.1)]), 6.0),
        (IDLE, |crowd, ids| crowd.blend(ids, &[Blend::new(&[(DASH, 1.0), (IDLE, 1.0)])?.sync(true)]), 4.0),
    ];
    for (dt, (clip, change, cycles)) in [1.0 / 240.0, 3.0].into_iter().flat_map(|dt| cases.map(|case| (dt, case))) {
        let (mut crowd, ids) = simple(&[clip, AHEAD]);
        crowd.attach(&ids[1..], &[Attach::new(ids[0]).sync(true).drives_owner(true)]).unwrap();
        change(&mut crowd, &ids[..1]).unwrap();
        run(&mut crowd, 3.0, dt);
        assert_near(position(&crowd, ids[0]), [0.0, 0.0, cycles], 1e-4);
    }
}

#[test]
fn a_childs_motion_counts_as_its_owners_own_in_the_visual_offset() {
    let (mut crowd, ids) = simple(&[DASH, AHEAD]);
    crowd.attach(&ids[1..], &[Attach::new(ids[0]).drives_owner(true)]).unwrap();
    crowd.offset(&ids[..1], &[Offset::new().translation(OffsetMode::Accumulate)]).unwrap();
    run(&mut crowd, 1.0, 0.1);
    assert_near(crowd.agent(ids[0]).unwrap().visible().position, [0.0, 0.0, 1.0], 1e-5);
}
