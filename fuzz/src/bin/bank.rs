//! A bank with a right checksum and any contents is refused, or can be measured and played.

#![no_main]

use std::sync::LazyLock;

use rootstep::{Bank, CheckSettings, Crowd, Options, Spawn};

static SOUND: LazyLock<Bank> = LazyLock::new(|| rootstep_fuzz::small_bank().unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Ok(bank) = Bank::from_bytes(&rootstep_fuzz::tampered(SOUND.as_bytes(), input)) else { return };
    let mut crowd = Crowd::with_options(bank.clone(), Options::new().threads(1).events(64)).unwrap();
    for clip in bank.clips() {
        clip.to_clip().check(&CheckSettings::new()).unwrap();
        crowd.spawn([1.0, -1.3].map(|rate| Spawn::new(clip.id()).rate(rate))).unwrap();
    }
    rootstep_fuzz::step(&mut crowd);
    assert!(crowd.positions().iter().all(|column| column.iter().all(|value| value.is_finite())));
});
