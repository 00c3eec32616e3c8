//! From an agent's stable number to its id.

use std::ops::Range;

use crate::crowd::Crowd;
use crate::error::Result;
use crate::store::AgentId;

#[derive(Debug, Default)]
pub(super) struct Roster {
    /// Runs of numbers, in rising order, each with the index of its first id.
    runs: Vec<(Range<u64>, usize)>,
    ids: Vec<AgentId>,
}

impl Roster {
    /// Finds those of `numbers` that are in the crowd.
    pub(super) fn new(numbers: Vec<Range<u64>>, crowd: &Crowd) -> Result<Self> {
        let mut roster = Self::default();
        let mut count = 0;
        for run in numbers.into_iter().filter(|run| !run.is_empty()) {
            roster.runs.push((run.clone(), count));
            count += (run.end - run.start) as usize;
        }
        crate::memory::ensure(count.saturating_mul(size_of::<AgentId>()), format_args!("the ids of {count} agents"))?;
        // No crowd has a slot this high, so the id is never valid.
        roster.ids = vec![AgentId::from_bits(u64::MAX); count];
        roster.add(crowd, 0);
        Ok(roster)
    }

    /// Finds those that are in the rows from `first` on.
    pub(super) fn add(&mut self, crowd: &Crowd, first: usize) {
        for (&number, &id) in crowd.numbers().iter().zip(crowd.ids()).skip(first) {
            if let Some(index) = self.index(number) {
                self.ids[index] = id;
            }
        }
    }

    fn index(&self, number: u64) -> Option<usize> {
        let (run, first) = self.runs.get(self.runs.partition_point(|(run, _)| run.end <= number))?;
        run.contains(&number).then(|| first + (number - run.start) as usize)
    }

    /// The id of an agent of this shard that has not been despawned.
    pub(super) fn find(&self, crowd: &Crowd, number: u64) -> Option<AgentId> {
        self.index(number).map(|index| self.ids[index]).filter(|&id| crowd.row(id).is_ok())
    }
}
