use super::*;

fn offset(crowd: &Crowd, id: AgentId) -> [f64; 3] {
    crowd.agent(id).unwrap().offset().translation
}

#[test]
fn a_controllers_offset_follows_what_is_written_back() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    crowd.set(&ids, &[Settings::new().apply(Apply::Controller)]).unwrap();
    crowd
        .offset(&ids, &[Offset::new().translation(OffsetMode::Interpolate).half_life(0.2).max_distance(0.15)])
        .unwrap();
    for frame in 1..=300 {
        let before = offset(&crowd, ids[0]);
        crowd.step(1.0 / 60.0).unwrap();
        assert_eq!(offset(&crowd, ids[0]), before);
        crowd.write_back(&ids, &[Transform { position: [0.0, 0.0, f64::from(frame) / 120.0], heading: 0.0 }]).unwrap();
    }
    let lag = 0.5 * 0.2 / std::f64::consts::LN_2;
    assert_near(offset(&crowd, ids[0]), [0.0, 0.0, lag], 1e-4);
    let (mut x, mut y, mut z, mut heading) = ([9.0], [9.0], [9.0], [9.0]);
    crowd.read_visible([&mut x, &mut y, &mut z, &mut heading]).unwrap();
    assert_near([x[0], y[0], z[0], heading[0]], [0.0, 0.0, 2.5 + lag, 0.0], 1e-4);
}

#[test]
fn a_speed_limit_keeps_an_idle_agent_from_sliding() {
    let (mut crowd, ids) = simple(&[IDLE, AHEAD]);
    crowd
        .offset(&ids, &[Offset::new().translation(OffsetMode::Interpolate).half_life(0.01).max_speed_ratio(0.25)])
        .unwrap();
    crowd.move_by(&ids, &[Move::new().by([1.0, 0.0, 0.0])]).unwrap();
    run(&mut crowd, 2.0, 1.0 / 60.0);
    assert_near(offset(&crowd, ids[0]), [-1.0, 0.0, 0.0], 1e-6);
    assert_near(offset(&crowd, ids[1]), [-0.5, 0.0, 0.0], 1e-4);
}

#[test]
fn the_auto_policy_lags_while_moving_and_lets_go_when_stopped_or_in_a_montage() {
    let (mut crowd, ids) = simple(&[IDLE; 2]);
    crowd
        .offset(&ids, &[Offset::new().translation(OffsetMode::Auto).rotation(OffsetMode::Auto).max_angle(0.5)])
        .unwrap();
    crowd.set(&ids, &[Settings::new().velocity([1.0, 0.0, 0.0]).turn_rate(1.0)]).unwrap();
    run(&mut crowd, 2.0, 1.0 / 60.0);
    crowd.set(&ids[..1], &[Settings::new().velocity([0.0; 3]).turn_rate(0.0)]).unwrap();
    crowd.montage(&ids[1..], &[Montage::new(DODGE)]).unwrap();
    run(&mut crowd, 0.1, 1.0 / 60.0);
    for (id, yaw) in [(ids[0], -0.5), (ids[1], -0.25)] {
        let offset = crowd.agent(id).unwrap().offset();
        assert_near([offset.translation[0], offset.yaw], [-0.05 / std::f64::consts::LN_2, yaw], 1e-4);
    }
}

#[test]
fn an_accumulating_root_keeps_its_course_while_the_agent_is_steered_away() {
    for dt in [1.0 / 240.0, 1.0 / 30.0] {
        let (mut crowd, ids) = simple(&[AHEAD]);
        crowd
            .offset(&ids, &[Offset::new().translation(OffsetMode::Accumulate).rotation(OffsetMode::Accumulate)])
            .unwrap();
        crowd.set(&ids, &[Settings::new().turn_rate(2.0)]).unwrap();
        run(&mut crowd, 3.0, dt);
        let visible = crowd.agent(ids[0]).unwrap().visible();
        assert_near([visible.position[0], visible.position[2], visible.heading], [0.0, 3.0, 0.0], 1e-4);
    }
}
