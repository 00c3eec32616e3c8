//! Giving a running crowd a new bank.

use super::*;

fn clips_of(bank: &Bank) -> Vec<Clip> {
    bank.clips().map(|clip| clip.to_clip()).collect()
}

/// `bank`, with `clip` in place of the one of its name.
fn with(bank: &Bank, clip: Clip) -> Bank {
    let mut clips = clips_of(bank);
    let place = bank.find(clip.name()).unwrap().index() as usize;
    clips[place] = clip;
    Bank::new(&clips).unwrap()
}

fn without(bank: &Bank, name: &str) -> Bank {
    let mut clips = clips_of(bank);
    clips.retain(|clip| clip.name() != name);
    Bank::new(&clips).unwrap()
}

/// Agents with every feature, steering and approaches too, some way into their play.
fn busy() -> Crowd {
    let mut crowd = motley(400, Options::new().threads(1).events(4096), true);
    let find = |name| Bank::builtin().find(name).unwrap();
    let ids = crowd.spawn([Spawn::new(find("idle")); 60]).unwrap().to_vec();
    let steers: Vec<_> = (0..50).map(|index| Steer::velocity([0.0, 0.0, f64::from(index) * 0.1])).collect();
    crowd.steer(&ids[..50], &steers).unwrap();
    crowd.approach(&ids[50..], &[Approach::new([1.0, 0.0, 3.0], find("sit_left"), find("sit_right"))]).unwrap();
    crowd.step(0.05).unwrap();
    crowd
}

/// Every agent's transform and layers, with clips by name.
fn shown(crowd: &Crowd) -> impl PartialEq + std::fmt::Debug + use<> {
    let named =
        |layer: Weighted| (crowd.bank().clip(layer.clip).unwrap().name().to_owned(), layer.clip_time, layer.weight);
    let show =
        |agent: Agent| (agent.id(), agent.transform(), agent.pose(), agent.layers().map(named).collect::<Vec<_>>());
    crowd.agents().map(show).collect::<Vec<_>>()
}

#[test]
fn the_same_clips_in_another_order_change_nothing_that_the_agents_do() {
    // Both crowds take clips that have been out of a bank, whose keys are rounded alike.
    let mut clips = clips_of(&Bank::builtin());
    let bank = Bank::new(&clips).unwrap();
    clips.push(straight("added", 1.0, 1.0, 0.9, once()));
    clips.rotate_right(4);
    let reordered = Bank::new(&clips).unwrap();

    let [mut crowd, mut twin] = [busy(), busy()];
    twin.set_bank(bank.clone()).unwrap();
    for dt in FRAMES {
        crowd.set_bank(bank.clone()).unwrap();
        assert_eq!(crowd.hash(), twin.hash());
        crowd.set_bank(reordered.clone()).unwrap();
        assert!(crowd.events().is_empty());
        crowd.check().unwrap();
        crowd.step(dt).unwrap();
        twin.step(dt).unwrap();
        assert_eq!(shown(&crowd), shown(&twin));
    }
}

#[test]
fn any_change_of_the_clips_leaves_a_sound_crowd() {
    let mut random = Random(11);
    for round in 0..12 {
        let mut crowd = busy();
        for dt in FRAMES {
            let change = |old: ClipView| {
                let seconds = random.range(0.2, 3.0);
                let has_end = Bank::builtin().clip(old.id()).unwrap().playback() == Playback::Once;
                let playback =
                    if has_end { Playback::Once } else { random.pick(&[Playback::Loop, Playback::PingPong]) };
                let plain = ClipSettings::new().playback(playback);
                let feet = plain.clone().marker("left", 0.1 * seconds).marker("right", 0.7 * seconds);
                let keys = [[0.0, 0.0, 0.9, 0.0, 0.0], [seconds, 0.3, 0.9, 1.0, random.range(-200.0, 200.0)]];
                match random.pick(&[0, 1, 2, 3]) {
                    _ if old.name() == "walk" => straight("walk", seconds, 1.4 * seconds, 0.9, looping()),
                    0 if has_end => clip(old.name(), &keys[..1], plain),
                    0 | 1 => clip(old.name(), &keys, plain),
                    2 => clip(old.name(), &keys, feet),
                    _ => old.to_clip(),
                }
            };
            let clips: Vec<_> = crowd.bank().clips().map(change).collect();
            crowd.set_bank(Bank::new(&clips).unwrap()).unwrap();
            crowd.check().unwrap_or_else(|error| panic!("round {round}, at once: {error}"));
            crowd.step(dt).unwrap();
            crowd.check().unwrap_or_else(|error| panic!("round {round}, after a step: {error}"));
        }
    }
}

#[test]
fn a_fade_and_a_queue_go_on_at_the_same_share_of_a_longer_clip() {
    let (mut crowd, ids) = simple(&[AHEAD, IDLE]);
    crowd.play(&ids, &[Play::new(IDLE).fade(1.0), Play::new(DODGE).then(AHEAD)]).unwrap();
    crowd.step(0.4).unwrap();
    let bank = with(&simple_bank(), straight("ahead", 2.0, 6.0, 0.9, looping()));
    crowd.set_bank(with(&bank, straight("dodge", 1.6, 4.0, 0.9, once()))).unwrap();

    let outgoing = crowd.agent(ids[0]).unwrap().layers().nth(1).unwrap();
    assert_near([outgoing.clip_time, outgoing.weight], [0.8, 0.6], 1e-6);
    crowd.step(1.0).unwrap();
    // The weight's integral is 0.32 s at 1 m/s, and then 0.18 s at 3 m/s.
    assert_near(position(&crowd, ids[0]), [0.0, 0.0, 0.32 + 0.54], 1e-5);
    assert_near(position(&crowd, ids[1]), [0.0, 0.0, 1.25 + 2.0 + 0.2 * 3.0], 1e-5);
}

#[test]
fn a_clip_whose_playback_changes_keeps_its_time() {
    let bank = |playback| Bank::new(&[straight("a", 1.0, 1.0, 0.9, looping().playback(playback))]).unwrap();
    let longer = Bank::new(&[straight("a", 2.0, 1.0, 0.9, looping().playback(Playback::PingPong))]).unwrap();
    for (new, times) in
        [(longer, [1.5, 1.4]), (bank(Playback::Loop), [0.75, 0.85]), (bank(Playback::Once), [0.75, 0.85])]
    {
        let (mut crowd, ids) = crowd_of(bank(Playback::PingPong), [Spawn::new(IDLE)]);
        crowd.step(1.25).unwrap();
        crowd.set_bank(new).unwrap();
        let at_once = crowd.agent(ids[0]).unwrap().clip_time();
        crowd.step(0.1).unwrap();
        assert_near([at_once, crowd.agent(ids[0]).unwrap().clip_time()], times, 1e-6);
    }
}

#[test]
fn a_synced_blend_keeps_its_foot_or_without_footfalls_its_share_of_the_cycle() {
    let gait = |name, seconds, left, right| {
        straight(name, seconds, 1.0, 0.9, looping().marker("left", left).marker("right", right))
    };
    let bank = Bank::new(&[gait("walk", 1.0, 0.0, 0.5), gait("run", 1.0, 0.1, 0.6)]).unwrap();
    let unmarked = straight("run", 2.0, 1.0, 0.9, looping());
    // The blend is half way through the right foot's stride, and three quarters through the walk.
    for (run, time) in [(gait("run", 2.0, 0.4, 1.0), 1.7), (unmarked, 1.5)] {
        let (mut crowd, ids) = crowd_of(bank.clone(), [Spawn::new(IDLE)]);
        crowd.blend(&ids, &[Blend::new(&[(IDLE, 0.6), (AHEAD, 0.4)]).unwrap().sync(true)]).unwrap();
        crowd.step(0.75).unwrap();
        crowd.set_bank(with(&bank, run)).unwrap();
        crowd.step(0.0).unwrap();
        let times: Vec<_> = crowd.agent(ids[0]).unwrap().layers().map(|layer| layer.clip_time).collect();
        assert_near([times[0], times[1]], [0.75, time], 1e-6);
    }
}

#[test]
fn a_synced_clip_that_plays_backward_keeps_its_share_of_a_longer_clip() {
    let gait = |name, seconds: f64| {
        straight(name, seconds, 1.0, 0.9, looping().marker("left", 0.0).marker("right", seconds / 2.0))
    };
    let bank = Bank::new(&[gait("walk", 1.0), gait("run", 1.0)]).unwrap();
    let unmarked = straight("run", 2.0, 1.0, 0.9, looping());
    for (backward, run) in [(AHEAD, gait("run", 2.0)), (IDLE, gait("run", 2.0)), (IDLE, unmarked)] {
        let (mut crowd, ids) = crowd_of(bank.clone(), [Spawn::new(IDLE)]);
        let blend = Blend::new(&[(IDLE, 0.6), (AHEAD, 0.4)]).unwrap().sync(true).rate(backward, -1.0);
        crowd.blend(&ids, &[blend]).unwrap();
        crowd.step(0.1).unwrap();
        let times = |crowd: &Crowd| Vec::from_iter(crowd.agent(ids[0]).unwrap().layers().map(|layer| layer.clip_time));
        let before = times(&crowd);
        let has_footfalls = !run.markers().is_empty();
        crowd.set_bank(with(&bank, run)).unwrap();
        // Without footfalls the two keep step by whole cycles, and the walk has gone back from the end of its own.
        let share = if has_footfalls { before[1] } else { 1.0 - before[0] };
        assert_near([times(&crowd)[0], times(&crowd)[1]], [before[0], 2.0 * share], 1e-6);
    }
}

#[test]
fn a_montage_keeps_its_rate_and_weight_and_warps_still_arrive() {
    let (mut crowd, ids) = simple(&[IDLE, DODGE]);
    crowd.montage(&ids[..1], &[Montage::new(DODGE).rate(2.0).fade_in(0.4)]).unwrap();
    crowd.warp(&ids, &[Warp::new().position([2.0, 0.0, 3.0]).heading(1.0).window(0.1, 0.8)]).unwrap();
    crowd.step(0.2).unwrap();
    let curved = clip("dodge", &[[0.0, 0.0, 0.9, 0.0, 0.0], [2.0, 1.0, 0.9, 4.0, 120.0]], once());
    crowd.set_bank(with(&simple_bank(), curved)).unwrap();

    let montage = crowd.agent(ids[0]).unwrap().layers().last().unwrap();
    assert_near([montage.clip_time, montage.weight], [1.0, 0.5], 1e-6);
    for (id, seconds_left) in [(ids[0], 0.5), (ids[1], 1.0)] {
        crowd.step(seconds_left - 0.01).unwrap();
        assert!(crowd.agent(id).unwrap().is_warping());
        crowd.step(0.01).unwrap();
        assert!(!crowd.agent(id).unwrap().is_warping());
        assert_near(position(&crowd, id), [2.0, 0.0, 3.0], 1e-4);
        assert_near([crowd.agent(id).unwrap().heading().radians()], [1.0], 1e-5);
    }
}

#[test]
fn steered_agents_keep_their_speed_and_their_approach_on_changed_clips() {
    let bank = Bank::builtin();
    let find = |name| bank.find(name).unwrap();
    let (mut crowd, ids) = crowd_of(bank.clone(), [Spawn::new(find("walk")); 2]);
    crowd.set_locomotion(&Locomotion::new().clips(&[find("idle"), find("walk")])).unwrap();
    crowd.steer(&ids[..1], &[Steer::velocity([0.0, 0.0, 1.5])]).unwrap();
    crowd.approach(&ids[1..], &[Approach::new([0.0, 0.0, 6.0], find("sit_left"), find("sit_right"))]).unwrap();
    crowd.step(1.0).unwrap();

    let slower = straight("walk", 1.0, 1.2, 0.9, looping().marker("left", 0.0).marker("right", 0.5));
    let mut clips = clips_of(&with(&with(&bank, slower), straight("sit_left", 1.0, 1.5, 0.9, once())));
    clips.reverse();
    crowd.set_bank(Bank::new(&clips).unwrap()).unwrap();
    run(&mut crowd, 8.0, 1.0 / 60.0);
    let walker = crowd.agent(ids[0]).unwrap();
    assert_eq!(walker.clip(), crowd.bank().find("walk").unwrap());
    assert_near([walker.rate()], [1.5 / 1.2], 1e-3);
    assert_near(position(&crowd, ids[1]), [0.0, 0.0, 6.0], 1e-3);
}

#[test]
fn a_clip_that_is_missing_or_has_lost_its_end_is_refused_wherever_it_is_used() {
    type Use = fn(&mut Crowd, &[AgentId]) -> Result<()>;
    let endless = with(&simple_bank(), straight("dodge", 0.8, 2.5, 0.9, looping()));
    let uses: [(Use, bool); 8] = [
        (|crowd, ids| crowd.play(ids, &[Play::new(DODGE)]), false),
        (|crowd, ids| crowd.play(ids, &[Play::new(DODGE)]).and(crowd.play(ids, &[Play::new(IDLE).fade(1.0)])), false),
        (|crowd, ids| crowd.montage(ids, &[Montage::new(DODGE)]), false),
        (|crowd, ids| crowd.blend(ids, &[Blend::new(&[(IDLE, 2.0), (DODGE, 1.0)])?]), false),
        (|crowd, ids| crowd.play(ids, &[Play::new(DODGE).then(IDLE)]), true),
        (|crowd, ids| crowd.play(ids, &[Play::new(DODGE)]).and(crowd.warp(ids, &[Warp::new().heading(1.0)])), true),
        (|crowd, ids| crowd.approach(ids, &[Approach::new([0.0, 0.0, 9.0], DODGE, DODGE)]), true),
        (|crowd, ids| crowd.montage(ids, &[Montage::new(DODGE)]).and(crowd.stop_montage(ids, &[1.0])), false),
    ];
    for (give_use, needs_end) in uses {
        let (mut crowd, ids) = simple(&[CORNER, AHEAD]);
        give_use(&mut crowd, &ids[1..]).unwrap();
        let before = (crowd.hash(), crowd.bank().checksum());
        let error = crowd.set_bank(without(&simple_bank(), "dodge")).unwrap_err();
        assert!(error.kind() == ErrorKind::UnknownClip && error.message().contains("\"dodge\""), "{error}");
        assert_eq!((crowd.hash(), crowd.bank().checksum()), before);
        assert_eq!(crowd.set_bank(endless.clone()).is_err(), needs_end);
        assert_eq!(crowd.hash(), before.0);
    }
}

#[test]
fn a_bank_with_no_gait_is_refused_only_while_agents_are_steered() {
    let (mut crowd, ids) = simple(&[IDLE]);
    let idle_alone = Bank::new(&clips_of(&simple_bank())[..1]).unwrap();
    crowd.steer(&ids, &[Steer::velocity([0.0; 3])]).unwrap();
    assert_eq!(crowd.set_bank(idle_alone.clone()).unwrap_err().place(), Some("locomotion"));
    crowd.stop_steering(&ids).unwrap();
    crowd.set_bank(idle_alone).unwrap();
}

#[test]
fn a_clip_that_the_locomotion_names_is_in_use() {
    let (mut crowd, _) = crowd_of(Bank::builtin(), []);
    let stop = crowd.bank().find("stop_walk").unwrap();
    crowd.set_locomotion(&Locomotion::new().stop(stop)).unwrap();
    let error = crowd.set_bank(without(&Bank::builtin(), "stop_walk")).unwrap_err();
    assert!(error.kind() == ErrorKind::UnknownClip && error.place() == Some("locomotion"), "{error}");
}

#[test]
fn a_wave_that_gains_root_motion_moves_its_agent_from_then_on() {
    let (mut crowd, ids) =
        crowd_of(with(&simple_bank(), straight("dodge", 1.0, 0.0, 0.9, once())), [Spawn::new(AHEAD)]);
    crowd.montage(&ids, &[Montage::new(DODGE)]).unwrap();
    crowd.step(0.5).unwrap();
    let [_, _, walked] = position(&crowd, ids[0]);
    assert!(walked > 0.1);
    crowd.set_bank(with(&simple_bank(), straight("dodge", 1.0, 6.0, 0.9, once()))).unwrap();
    crowd.step(0.5).unwrap();
    assert_near(position(&crowd, ids[0]), [0.0, 0.0, walked + 3.0], 1e-4);
}

#[test]
fn a_scenario_refuses_to_step_with_a_bank_that_has_moved_its_clips() {
    let mut run = Scenario::scene(Scene::Fading).agents(600).start(Options::new()).unwrap();
    let mut clips = clips_of(&Bank::builtin());
    clips.push(straight("added", 1.0, 1.0, 0.9, once()));
    run.crowd_mut().set_bank(Bank::new(&clips).unwrap()).unwrap();
    run.step().unwrap();
    clips.swap(0, 1);
    run.crowd_mut().set_bank(Bank::new(&clips).unwrap()).unwrap();
    assert!(run.step().unwrap_err().message().contains("moved or dropped \"idle\""));
    assert_eq!(run.frame(), 1);
}
