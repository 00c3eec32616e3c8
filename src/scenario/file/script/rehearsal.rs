//! Trying a file's commands on one agent of each group, so that a bad one is refused before the run starts.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Action, Command, FileRun, FileScript, both_attach};
use crate::bank::Bank;
use crate::crowd::Crowd;
use crate::error::{Error, Result};
use crate::range::MAX_SECONDS;
use crate::scenario::clock::GRACE;
use crate::scenario::roster::Roster;
use crate::scenario::{Cast, Director, Shard};

impl FileScript {
    pub(in crate::scenario::file) fn rehearse(self: &Arc<Self>, bank: &Bank, seed: u64) -> Result<()> {
        self.check_groups_are_there()?;
        let cast = Cast { agents: self.agents(), seed, walls: None, shard: Shard::WHOLE };
        let mut run = FileRun::new(Arc::clone(self), cast);
        run.places.iter_mut().for_each(|place| place.own.end = place.own.end.min(1));
        let mut crowd = Crowd::new(bank.clone());
        run.prepare(&mut crowd)?;
        run.spawn_groups(&mut crowd)?;
        let mut roster = Roster::new(run.numbers(), &crowd)?;
        let mut waiting: BTreeSet<_> =
            self.late.iter().copied().filter(|&group| self.groups[group].times[0] > GRACE).collect();
        let mut now = 0.0;
        for batch in self.cues().chunk_by(|a, b| a.0 == b.0 && both_attach(a.1, b.1)) {
            let time = batch[0].0;
            let actions = Vec::from_iter(batch.iter().map(|&(_, action)| action));
            if time > now {
                crowd.step((time - now).min(MAX_SECONDS))?;
            }
            // A late group comes for its first command.
            for group in actions.iter().flat_map(|action| groups_of(action)).filter(|group| waiting.remove(group)) {
                let first = crowd.len();
                run.spawn_some(group, run.places[group].numbers(), &mut crowd)?;
                roster.add(&crowd, first);
            }
            run.give_batch(&actions, &mut crowd, &roster)?;
            now = time;
        }
        waiting.into_iter().try_for_each(|group| run.spawn_some(group, run.places[group].numbers(), &mut crowd))
    }

    /// Each command at its first time, and each repeat that is the last before another command for its group.
    fn cues(&self) -> Vec<(f64, &Action)> {
        let mut cues = Vec::from_iter(self.actions.iter().map(|action| (action.time, action)));
        for repeated in self.repeated.iter().map(|&index| &self.actions[index]) {
            let others = self.actions.iter().filter(|other| other.group.is_some() && other.group == repeated.group);
            let mut times = Vec::from_iter(others.filter_map(|other| repeated.last_repeat_by(other.time)));
            times.dedup();
            cues.extend(times.into_iter().map(|time| (time, repeated)));
        }
        cues.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.order.cmp(&b.1.order)));
        cues
    }

    /// Refuses a command for a group that has yet to come, or has gone.
    fn check_groups_are_there(&self) -> Result<()> {
        let mut despawned = vec![None; self.groups.len()];
        for action in &self.actions {
            for group in groups_of(action) {
                let [first, _] = self.groups[group].times;
                if let Some(line) = despawned[group] {
                    let message = format!("by then the group has been despawned, on {line}");
                    return Err(Error::argument(message).at(action.line));
                }
                if action.last_time() + GRACE < first {
                    let name = self.groups[group].name.as_deref().unwrap_or_default();
                    let message = format!("the group `{name}` is not spawned until {first} s");
                    return Err(Error::argument(message).at(action.line));
                }
            }
            if let Some(group) = action.group.filter(|_| matches!(action.command, Command::Despawn)) {
                let [_, last] = self.groups[group].times;
                despawned[group] = (last <= action.time + GRACE).then_some(action.line);
            }
        }
        Ok(())
    }
}

/// Its own group, and any that it pairs that off with.
fn groups_of(action: &Action) -> impl Iterator<Item = usize> + use<> {
    action.group.into_iter().chain(action.command.partners())
}
