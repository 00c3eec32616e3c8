use super::*;

fn stepped(count: usize, options: Options, rough: bool) -> Vec<impl PartialEq + std::fmt::Debug> {
    let mut crowd = motley(count, options.events(count * 2), rough);
    let frames = FRAMES.map(|dt| (crowd.step(dt).unwrap(), fingerprint(&crowd)));
    crowd.check().unwrap();
    frames.into()
}

#[test]
fn every_crowd_size_up_to_65_gives_the_same_bits_on_every_back_end() {
    for count in 0..=65 {
        let scalar = stepped(count, Options::new().backend(Backend::Scalar), count % 3 == 0);
        for (backend, threads) in
            Backend::available().skip(1).flat_map(|backend| [1, 2, 7].map(|threads| (backend, threads)))
        {
            let options = Options::new().backend(backend).threads(threads).chunk(256 * threads);
            assert!(stepped(count, options, count % 3 == 0) == scalar, "{count} agents on {backend}");
        }
    }
}

#[test]
fn threads_and_chunks_change_no_bit() {
    for rough in [false, true] {
        let scalar = stepped(1500, Options::new().backend(Backend::Scalar).threads(1), rough);
        for backend in Backend::available() {
            for (threads, chunk) in [(1, 0), (2, 1), (2, 700), (7, 256), (7, 512), (0, 256)] {
                let options = Options::new().backend(backend).threads(threads).chunk(chunk);
                assert!(stepped(1500, options, rough) == scalar, "{backend}, {threads} threads, chunks of {chunk}");
            }
        }
    }
}

#[test]
fn a_hosts_own_threads_give_the_same_bits_even_if_it_skips_chunks() {
    let options = Options::new().chunk(256).events(100);
    let (mut whole, mut hosted) = (motley(1500, options, true), motley(1500, options, true));
    for (frame, dt) in FRAMES.into_iter().enumerate() {
        whole.step(dt).unwrap();
        let mut step = hosted.begin(dt).unwrap();
        for _ in 0..1 + frame % 2 {
            let chunks: Vec<_> = step.chunks().skip(frame % 3).collect();
            std::thread::scope(|scope| chunks.into_iter().rev().for_each(|chunk| drop(scope.spawn(|| chunk.run()))));
        }
        step.finish();
        assert!(fingerprint(&hosted) == fingerprint(&whole), "frame {frame}");
    }
    assert!(whole.events_lost() > 0);
}

#[test]
fn sorting_by_clip_keeps_ids_and_bits() {
    let options = Options::new().events(500);
    let (mut unsorted, mut sorted) = (motley(900, options, false), motley(900, options, false));
    for dt in FRAMES {
        sorted.sort_by_clip().unwrap();
        assert!(sorted.clips().is_sorted());
        unsorted.step(dt).unwrap();
        sorted.step(dt).unwrap();
        assert!(fingerprint(&sorted) == fingerprint(&unsorted));
    }
    assert!(unsorted.agents().all(|agent| sorted.agent(agent.id()).unwrap().number() == agent.number()));
}

#[test]
fn outputs_and_events_do_not_change_the_hash() {
    let hash = |options| {
        let mut crowd = motley(300, options, false);
        FRAMES.into_iter().for_each(|dt| crowd.step(dt).unwrap());
        crowd.hash()
    };
    assert_eq!(hash(Options::new().deltas(false).poses(false)), hash(Options::new().events(10)));
}

#[test]
fn every_feature_shows_in_the_hash() {
    type Command = fn(&mut Crowd, &[AgentId]) -> Result<()>;
    let commands: [Command; 12] = [
        |_, _| Ok(()),
        |crowd, ids| crowd.set(ids, &[Settings::new().radius(0.1)]),
        |crowd, ids| crowd.set(ids, &[Settings::new().movement(Movement::Falling)]),
        |crowd, ids| crowd.play(ids, &[Play::new(DODGE).then(IDLE)]),
        |crowd, ids| crowd.play(ids, &[Play::new(DODGE).then(DASH)]),
        |crowd, ids| crowd.play(ids, &[Play::new(DODGE).fade(1.0)]),
        |crowd, ids| crowd.play(ids, &[Play::new(DODGE).inertialize(1.0)]),
        |crowd, ids| crowd.montage(ids, &[Montage::new(DASH)]),
        |crowd, ids| crowd.offset(ids, &[Offset::new().half_life(1.0)]),
        |crowd, ids| crowd.warp(ids, &[Warp::new().heading(1.0)]),
        |crowd, ids| crowd.attach(&ids[..1], &[Attach::new(ids[1])]),
        |crowd, ids| crowd.attach(&ids[..1], &[Attach::new(ids[2])]),
    ];
    let hashes: std::collections::HashSet<_> = commands
        .iter()
        .map(|command| {
            let (mut crowd, ids) = simple(&[DODGE; 3]);
            command(&mut crowd, &ids).unwrap();
            crowd.hash()
        })
        .collect();
    assert_eq!(hashes.len(), commands.len());
}
