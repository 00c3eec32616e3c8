//! Holding a crowd's commands to the reference, whether a scenario gave them or they were made up.

use super::Finding;
use super::order::Keys;
use crate::lab::reference::{Effect, Reference, State, Tally};
use crate::{AgentId, Bank, Crowd};

/// A command that is about to be given, and how things stand.
pub(super) struct Pending {
    ids: Vec<AgentId>,
    before: State,
    bank: Bank,
    /// Attaching a follower to another driver may move it.
    any_has_a_driver: bool,
}

impl Pending {
    pub(super) fn new(reference: &Reference, crowd: &Crowd, word: &str, ids: &[AgentId]) -> Self {
        let ids = match word {
            "bank" => crowd.ids(),
            "teleport" | "despawn" => &[],
            _ => ids,
        };
        let has_driver = |&id: &AgentId| crowd.agent(id).is_ok_and(|agent| agent.driver().is_some());
        Self {
            ids: ids.to_vec(),
            before: reference.read_some(crowd, ids),
            bank: crowd.bank().clone(),
            any_has_a_driver: word == "attach" && ids.iter().any(has_driver),
        }
    }

    /// Checks the command once it has been given, with `keys` for each agent or for all. The reference follows it.
    pub(super) fn check(
        self,
        reference: &mut Reference,
        crowd: &Crowd,
        word: &str,
        keys: &[Keys],
        tally: &mut Tally,
    ) -> Result<(), Finding> {
        match word {
            "bank" => reference.set_clips(&Vec::from_iter(crowd.bank().clips().map(|clip| clip.to_clip()))),
            "switch_walls" => keys.iter().for_each(|keys| switch_walls(reference, crowd, keys)),
            _ => {}
        }
        let effect = |(&id, keys): (&AgentId, &Keys)| keys.effect(word, crowd.agent(id).ok()?, &self.bank);
        let effects: Option<Vec<Effect>> = self.ids.iter().zip(keys.iter().cycle()).map(effect).collect();
        let Some(effects) = effects.filter(|_| !self.any_has_a_driver) else { return Ok(()) };
        let checked = reference.check_command(&self.before, &effects, reference.read_some(crowd, &self.ids), tally);
        checked.map_err(|mismatch| Finding::new("reference", mismatch).after(word))
    }
}

/// Only the crowd knows which walls a name stands for.
fn switch_walls(reference: &mut Reference, crowd: &Crowd, keys: &Keys) {
    if let Some((walls, on)) = keys.walls().zip(keys.flag("on")) {
        return walls.into_iter().for_each(|wall| reference.switch_wall(wall, on));
    }
    (0..crowd.world().walls().len()).for_each(|wall| reference.switch_wall(wall, true));
    crowd.world().walls_off().into_iter().for_each(|wall| reference.switch_wall(wall, false));
}
