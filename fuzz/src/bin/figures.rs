//! A bank with a figure, or a snapshot of figures in contact, with any contents: it is refused, or can be posed.

#![no_main]

use std::sync::LazyLock;

use rootstep::{Bank, ClipId, ClipSettings, Importer, Play, Result, Snapshot};
use rootstep_fuzz::{figures, pose, tampered};

static BANK: LazyLock<Bank> = LazyLock::new(|| walk_bank().unwrap());
static SNAPSHOT: LazyLock<Vec<u8>> = LazyLock::new(|| in_contact().unwrap().to_bytes());

fn walk_bank() -> Result<Bank> {
    let bytes = include_bytes!("../../../data/clips/figure_walk.bvh");
    Bank::new(&Importer::new().read_bytes("walk.bvh", bytes, &ClipSettings::new().skeleton(true))?)
}

fn in_contact() -> Result<Snapshot> {
    let mut crowd = figures(&BANK);
    crowd.step(0.1)?;
    let ids = crowd.ids().to_vec();
    crowd.play(&ids, &[Play::new(ClipId::from_index(0)).inertialize(0.5)])?;
    crowd.step(0.05)?;
    crowd.snapshot()
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((choice, patches)) = input.split_first() else { return };
    if choice % 2 == 0 {
        if let Ok(bank) = Bank::from_bytes(&tampered(BANK.as_bytes(), patches)) {
            pose(&mut figures(&bank));
        }
        return;
    }
    let mut crowd = figures(&BANK);
    if Snapshot::from_bytes(&tampered(&SNAPSHOT, patches)).and_then(|snapshot| crowd.restore(&snapshot)).is_ok() {
        pose(&mut crowd);
        crowd.check().unwrap();
    }
});
