//! Keeping a figure on its root where the root shows more than its clips' poses: in flight, with extraction off, and
//! while it is inertialized.

use super::sample::Agents;
use super::vector::{Placed, across, lanes_where};
use crate::bank::{Bank, Tables};
use crate::feature::AgentSettings;
use crate::playback::{Pose, PoseModes};
use crate::simd::{F, Lanes, M, vectorised};

/// What takes the root that a figure's clips give it onto the root that the crowd shows. Usually it is the identity.
pub(super) fn correction<L: Lanes>(bank: &Bank, agents: &Agents<'_>, levels: usize) -> Placed<L> {
    let bank = &bank.tables();
    vectorised!(L, |bank, agents, levels| {
        let has_mode = |mode: i32| lanes_where::<L>(|lane| agents[lane].settings.modes & mode != 0);
        let modes = PoseModes { flying: has_mode(AgentSettings::FLYING), unextracted: has_mode(AgentSettings::OFF) };
        let differs = modes.flying | modes.unextracted | lanes_where(|lane| agents[lane].inertia.is_some());
        if !differs.any() {
            return Placed::identity();
        }
        let plain = PoseModes { flying: M::from(false), unextracted: M::from(false) };
        let mut given = Pose { position: [F::zero(); 3], rotation: [F::zero(); 4] };
        let mut shown = given;
        for level in 0..levels {
            let weight = across(|lane| agents[lane].clip(level).weight);
            given.add(&pose(bank, agents, level, &plain), weight, given.rotation);
            let mix_weight = across(|lane| agents[lane].clip(level).mix_weight);
            shown.add(&pose(bank, agents, level, &modes), mix_weight, shown.rotation);
        }
        let mut jump = [F::zero(); 7];
        for (part, value) in jump.iter_mut().enumerate() {
            *value = across(|lane| agents[lane].inertia.map_or(0.0, |left| left.jump()[part]));
        }
        shown = shown.normalised().with_jump(jump);
        for level in 0..levels {
            let weight: F<L> = across(|lane| agents[lane].clip(level).overlay_weight);
            shown = weight.gt(0.0).select(shown.under(&pose(bank, agents, level, &modes), weight), shown);
        }
        differs.select(Placed::from(shown) * Placed::from(given.normalised()).inverse(), Placed::identity())
    })
}

/// The root's pose in each agent's clip at one level.
fn pose<L: Lanes>(bank: &Tables<'_>, agents: &Agents<'_>, level: usize, modes: &PoseModes<L>) -> Pose<L> {
    vectorised!(L, |bank, agents, level, modes| {
        let clip = across(|lane| agents[lane].clip(level).clip);
        Pose::of_clip(bank, clip, across(|lane| agents[lane].clip(level).clock), *modes)
    })
}
