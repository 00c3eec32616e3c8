//! A snapshot with a right checksum and any contents is refused and changes nothing, or gives a crowd that steps soundly.

#![no_main]

use std::sync::LazyLock;

use rootstep::{
    Attach, Bank, Blend, ClipId, Crowd, Montage, Movement, Offset, OffsetMode, Options, Play, Result, Settings,
    Snapshot, Spawn, Warp,
};

static BANK: LazyLock<Bank> = LazyLock::new(|| rootstep_fuzz::small_bank().unwrap());
static SOUND: LazyLock<Vec<u8>> = LazyLock::new(|| busy_crowd().unwrap().to_bytes());

fn empty_crowd() -> Crowd {
    Crowd::with_options(BANK.clone(), Options::new().threads(1).events(64)).unwrap()
}

/// Agents in the middle of every feature.
fn busy_crowd() -> Result<Snapshot> {
    let (mut crowd, [looping, once, locked]) = (empty_crowd(), [0, 1, 2].map(ClipId::from_index));
    let ids = crowd.spawn([(); 8].map(|()| Spawn::new(looping)))?.to_vec();
    crowd.play(&ids[0..1], &[Play::new(once).then(looping).fade(0.5)])?;
    crowd.play(&ids[1..2], &[Play::new(locked).inertialize(0.2)])?;
    crowd.blend(&ids[2..3], &[Blend::new(&[(looping, 1.0), (locked, 1.0)])?.sync(true)])?;
    crowd.montage(&ids[3..4], &[Montage::new(once).fade_in(0.2)])?;
    crowd.warp(&ids[3..4], &[Warp::new().position([1.0, 0.0, 1.0]).heading(1.0)])?;
    crowd.set(&ids[4..5], &[Settings::new().movement(Movement::Falling).velocity([1.0, 5.0, 0.0]).scale(2.0)])?;
    crowd.offset(&ids[4..5], &[Offset::new().translation(OffsetMode::Interpolate)])?;
    crowd.attach(&ids[5..6], &[Attach::new(ids[0]).sync(true)])?;
    crowd.despawn(&ids[6..7])?;
    crowd.step(0.1)?;
    crowd.snapshot()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(snapshot) = Snapshot::from_bytes(&rootstep_fuzz::tampered(&SOUND, input)) else { return };
    let mut crowd = empty_crowd();
    match crowd.restore(&snapshot) {
        Ok(()) => {
            rootstep_fuzz::step(&mut crowd);
            crowd.check().unwrap();
        }
        Err(_) => assert!(crowd.is_empty()),
    }
});
