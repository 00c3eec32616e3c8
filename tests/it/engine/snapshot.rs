use super::*;

/// Gives changed bytes the checksum that they should have.
pub(crate) fn reseal(bytes: &mut [u8]) {
    let checksum = xxhash_rust::xxh3::xxh3_64_with_seed(&bytes[32..], bytes[8].into());
    bytes[24..32].copy_from_slice(&checksum.to_le_bytes());
}

#[test]
fn restoring_on_another_back_end_and_stepping_on_equals_never_having_stopped() {
    for (stop, backend) in (0..FRAMES.len()).zip(Backend::available().collect::<Vec<_>>().into_iter().cycle()) {
        let mut unbroken = motley(600, Options::new().events(999), stop % 2 == 0);
        FRAMES[..stop].iter().for_each(|&dt| unbroken.step(dt).unwrap());
        let mut snapshot = unbroken.snapshot().unwrap();
        snapshot.set_note("frame ü");
        let snapshot = Snapshot::from_bytes(&snapshot.to_bytes()).unwrap();
        let mut resumed =
            motley(stop * 150, Options::new().backend(backend).threads(3).chunk(256).events(999), stop % 2 == 0);
        resumed.restore(&snapshot).unwrap();
        assert_eq!((snapshot.note(), resumed.ids(), resumed.poses()), ("frame ü", unbroken.ids(), unbroken.poses()));
        for &dt in &FRAMES[stop..] {
            [&mut unbroken, &mut resumed].into_iter().for_each(|crowd| crowd.step(dt).unwrap());
            assert!(fingerprint(&resumed) == fingerprint(&unbroken), "stopped at {stop}");
        }
    }
}

#[test]
fn a_restore_revives_the_snapshots_ids_and_voids_later_ones_for_good() {
    let (mut crowd, ids) = simple(&[AHEAD; 2]);
    let snapshot = crowd.snapshot().unwrap();
    crowd.despawn(&ids[..1]).unwrap();
    let later = crowd.spawn([Spawn::new(IDLE); 2]).unwrap().to_vec();
    crowd.restore(&snapshot).unwrap();
    assert_eq!(crowd.ids(), ids);
    crowd.despawn(&ids[..1]).unwrap();
    crowd.spawn([Spawn::new(IDLE); 2]).unwrap();
    assert!(later.iter().all(|&id| crowd.agent(id).is_err()));
    assert_eq!(crowd.numbers(), [1, 2, 3]);
}

#[test]
fn a_snapshot_of_another_bank_is_refused_by_name() {
    let (mut crowd, _) = simple(&[AHEAD]);
    let (before, other) = (crowd.hash(), motley(3, Options::new(), false).snapshot().unwrap());
    for error in [crowd.restore(&other).unwrap_err(), crowd.import(&other).unwrap_err()] {
        assert!(error.message().contains(&format!("another bank: {:016x}", Bank::builtin().checksum())), "{error}");
    }
    assert_eq!(crowd.hash(), before);
}

#[test]
fn a_damaged_snapshot_is_refused_and_one_with_a_good_checksum_is_refused_or_safe() {
    let mut crowd = motley(20, Options::new().events(9).threads(1), true);
    crowd.step(0.05).unwrap();
    let (good, mut refused) = (crowd.snapshot().unwrap().to_bytes(), 0);
    for index in 0..good.len() {
        let mut bytes = good.clone();
        bytes[index] ^= [1, 0x40, 0x80][index % 3];
        assert!(Snapshot::from_bytes(&bytes).is_err() && Snapshot::from_bytes(&good[..index]).is_err(), "byte {index}");
        reseal(&mut bytes);
        let before = crowd.hash();
        if Snapshot::from_bytes(&bytes).and_then(|snapshot| crowd.restore(&snapshot)).is_err() {
            assert_eq!(crowd.hash(), before);
            refused += 1;
        } else {
            crowd.step(0.05).unwrap();
            for agent in crowd.agents() {
                assert!(agent.position().iter().all(|part| part.is_finite()), "byte {index}, agent {}", agent.number());
            }
            crowd.spawn([Spawn::new(IDLE)]).unwrap();
            crowd.read_instances([0.0; 3], &mut [Instance::default(); 21]).unwrap();
        }
    }
    assert!(refused > 500, "{refused}");
}

#[test]
fn a_snapshot_whose_numbers_would_overflow_is_refused() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    crowd.play(&ids, &[Play::new(DASH).inertialize(0.1)]).unwrap();
    let good = crowd.snapshot().unwrap().to_bytes();
    // The file ends with the nineteen numbers of the transition, and then one byte.
    for at in (good.len() - 77..good.len() - 1).step_by(4) {
        let mut bytes = good.clone();
        bytes[at..at + 4].copy_from_slice(&1.6e35f32.to_le_bytes());
        reseal(&mut bytes);
        let error = crowd.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap_err();
        assert!(error.message().contains("agent 0: a transition's state"), "{error}");
    }
}

#[test]
fn no_huge_number_in_a_blend_is_both_accepted_and_played() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    crowd.blend(&ids, &[Blend::new(&[(AHEAD, 1.0), (CORNER, 1.0)]).unwrap().keep_speed(true)]).unwrap();
    let good = crowd.snapshot().unwrap().to_bytes();
    let ones = Vec::from_iter((32..good.len() - 4).filter(|&at| good[at..at + 4] == 1f32.to_le_bytes()));
    assert!(ones.len() >= 2);
    for at in ones {
        let mut bytes = good.clone();
        bytes[at..at + 4].copy_from_slice(&1.6e35f32.to_le_bytes());
        reseal(&mut bytes);
        if Snapshot::from_bytes(&bytes).and_then(|snapshot| crowd.restore(&snapshot)).is_ok() {
            crowd.step(0.3).unwrap();
            assert!(position(&crowd, ids[0]).iter().all(|part| part.abs() < 10.0), "byte {at}");
        }
    }
}

#[test]
fn a_snapshot_of_a_fall_at_an_absurd_speed_is_refused() {
    let (mut crowd, ids) = simple(&[AHEAD]);
    crowd.teleport(&ids, &[Teleport::new().position([0.0, 100.0, 0.0])]).unwrap();
    crowd.set(&ids, &[Settings::new().movement(Movement::Falling)]).unwrap();
    crowd.step(0.5).unwrap();
    let mut bytes = crowd.snapshot().unwrap().to_bytes();
    let speed = (0.5 * crowd.world().gravity()).to_le_bytes();
    let at = bytes.windows(8).position(|number| number == speed).unwrap();
    bytes[at..at + 8].copy_from_slice(&(-1e200_f64).to_le_bytes());
    reseal(&mut bytes);
    let error = crowd.restore(&Snapshot::from_bytes(&bytes).unwrap()).unwrap_err();
    assert!(error.message().contains("a fall's speed"), "{error}");
}

#[test]
fn agents_moved_to_other_crowds_go_on_as_they_would_have_and_their_hashes_add_up() {
    let mut whole = motley(500, Options::new(), true);
    whole.step(0.05).unwrap();
    let owner = |agent: Agent| {
        std::iter::successors(Some(agent), |agent| whole.agent(agent.driver()?).ok()).last().unwrap().number()
    };
    let mut parts = [0, 1].map(|part| {
        let ids: Vec<_> = whole.agents().filter(|&agent| owner(agent) % 2 == part).map(|agent| agent.id()).collect();
        let mut crowd = Crowd::with_options(whole.bank().clone(), Options::new().poses(part == 0)).unwrap();
        crowd.set_world(whole.world().clone());
        let export = Snapshot::from_bytes(&whole.export(&ids).unwrap().to_bytes()).unwrap();
        assert_eq!(crowd.import(&export).unwrap().len(), ids.len());
        crowd
    });
    for dt in FRAMES {
        parts.iter_mut().chain([&mut whole]).for_each(|crowd| crowd.step(dt).unwrap());
        assert_eq!(parts[0].hash().wrapping_add(parts[1].hash()), whole.hash());
    }
}
