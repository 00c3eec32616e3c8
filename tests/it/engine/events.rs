use std::collections::HashMap;

use super::*;

/// How often each agent raised each event, with a marker's index, over twelve seconds.
fn tally(dt: f64) -> HashMap<(u64, EventKind, Option<u32>), u64> {
    let marked = |settings: ClipSettings| settings.marker("left", 0.0).marker("right", 0.25).marker("clap", 0.3);
    let bank = Bank::new(&[
        straight("loop", 0.5, 1.0, 0.9, marked(looping())),
        straight("once", 0.5, 1.0, 0.9, marked(once())),
        straight("sway", 0.5, 1.0, 0.9, marked(looping().playback(Playback::PingPong))),
    ]);
    let [looped, one_shot, sway] = [0, 1, 2].map(ClipId::from_index);
    let backward = |clip| Spawn::new(clip).clip_time(0.4).rate(-1.0);
    let spawns = [Spawn::new(looped), backward(looped), Spawn::new(one_shot), backward(one_shot), Spawn::new(sway)];
    let (mut crowd, ids) = crowd_of(bank.unwrap(), [&spawns[..], &[Spawn::new(one_shot).rate(0.0); 3]].concat());
    crowd.montage(&ids[5..6], &[Montage::new(looped)]).unwrap();
    crowd.set(&ids[6..], &[Settings::new().rate(1.0)]).unwrap();
    crowd.play(&ids[6..7], &[Play::new(one_shot).then(looped)]).unwrap();
    crowd.blend(&ids[7..], &[Blend::new(&[(looped, 2.0), (one_shot, 1.0)]).unwrap().sync(true)]).unwrap();
    crowd.seek(&ids[7..], &[0.1]).unwrap();
    let mut tally = HashMap::new();
    for _ in 0..(12.0 / dt).round() as usize {
        crowd.step(dt).unwrap();
        assert!(crowd.events().is_sorted_by_key(|event| event.number) && crowd.events_lost() == 0);
        crowd
            .events()
            .iter()
            .for_each(|event| *tally.entry((event.number, event.kind, event.marker)).or_default() += event.count);
    }
    tally
}

#[test]
fn each_crossing_fires_exactly_once_at_any_frame_time() {
    // For each agent: loops, ends, and the markers left, right and clap.
    let wanted = [
        [24, 0, 24, 24, 24],
        [24, 0, 24, 24, 24],
        [0, 1, 1, 1, 1],
        [0, 1, 1, 1, 1],
        [24, 0, 12, 24, 24],
        [0, 1, 1, 1, 1],
        [23, 1, 24, 24, 24],
        [24, 0, 24, 24, 24],
    ];
    let kinds = [
        (EventKind::Loop, None),
        (EventKind::End, None),
        (EventKind::Marker, Some(0)),
        (EventKind::Marker, Some(1)),
        (EventKind::Marker, Some(2)),
    ];
    for dt in [1.0 / 144.0, 1.0 / 60.0, 0.05, 0.25, 0.5, 1.0 / 7.0, 3.0, 12.0] {
        let tally = tally(dt);
        for (agent, wanted) in (0..).zip(wanted) {
            let got = kinds.map(|(kind, marker)| tally.get(&(agent, kind, marker)).copied().unwrap_or(0));
            assert_eq!(got, wanted, "agent {agent} at dt {dt}");
        }
    }
}

#[test]
fn a_full_buffer_keeps_the_lowest_numbers_and_counts_the_rest() {
    let (mut crowd, _) = crowd_of(simple_bank(), (0..1000).rev().map(|number| Spawn::new(AHEAD).number(number)));
    crowd.set_options(Options::new().events(10).threads(2).chunk(256)).unwrap();
    crowd.step(1.5).unwrap();
    assert!(crowd.events().iter().map(|event| event.number).eq(0..10));
    assert_eq!(crowd.events_lost(), 990);
    crowd.step(0.1).unwrap();
    assert_eq!((crowd.events().len(), crowd.events_lost()), (0, 0));
}
