//! The bytes of agents' state that a step moves between memory and the processor, by stage.
//!
//! A block stays in the caches through all of its stages. So each column is counted once, at the stage that works on
//! it. Reads follow from the columns and tables that the block has. Writes are found by comparing the block before and
//! after the step, a cache line at a time. The bank and the world, which all agents share, are left out.

use std::collections::BTreeMap;

use crate::crowd::Crowd;
use crate::error::Result;
use crate::feature::{FeatureSet, FeatureTables, Stage};
use crate::store::{AnyColumn, AnyTable, BLOCK, Bits, BlockTables, Columns, Mask, Part};
use crate::timing::name;

/// A larger crowd is judged from this many blocks, spread evenly over it.
const MOST_BLOCKS: usize = 32;
const LINE: usize = 64;

/// Bytes moved, added up over some steps.
#[derive(Debug, Default)]
pub struct Traffic {
    bytes: BTreeMap<&'static str, f64>,
    agent_steps: usize,
}

impl Traffic {
    /// How many blocks [`Traffic::step`] copies and compares, which is what its cost grows with.
    pub fn sampled_blocks(crowd: &Crowd) -> usize {
        crowd.store.features.len().min(MOST_BLOCKS)
    }

    /// Steps the crowd, and counts what that moved.
    pub fn step(&mut self, crowd: &mut Crowd, dt: f64) -> Result<()> {
        let count = Self::sampled_blocks(crowd);
        let middle = |sample: usize| (2 * sample + 1) * crowd.store.features.len() / (2 * count);
        let copies: Vec<_> = (0..count).map(|sample| BlockCopy::new(crowd, middle(sample))).collect();
        crowd.step(dt)?;
        let sampled: usize = copies.iter().map(|copy| copy.len).sum();
        let scale = crowd.len() as f64 / sampled.max(1) as f64;
        for copy in &copies {
            let mut add = |stage, bytes: usize| {
                let stage = if copy.features == FeatureSet(0) { Stage::Plain } else { stage };
                *self.bytes.entry(name(stage)).or_default() += bytes as f64 * scale;
            };
            copy.count_columns(&crowd.store.columns, &mut add);
            copy.count_tables(&crowd.store.features[copy.block], &mut add);
        }
        self.agent_steps += crowd.len();
        Ok(())
    }

    /// The bytes that a stage moves for an agent in a step.
    pub fn of(&self, stage: &str) -> f64 {
        self.bytes.get(stage).map_or(0.0, |bytes| bytes / self.agent_steps.max(1) as f64)
    }

    /// The same, for all stages.
    pub fn total(&self) -> f64 {
        self.bytes.keys().fold(0.0, |sum, stage| sum + self.of(stage))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    /// It is read in every step, and written where it changes.
    Read,
    /// It is read and written only where it changes.
    Rare,
    /// It is written in every step.
    Output,
    /// It is an output that is left alone while it is zero. See `BlockStatus::outputs_are_flat`.
    FlatOutput,
}

/// What a step does with one of the columns that every agent has.
#[derive(Clone, Copy)]
struct Usage {
    stage: Stage,
    access: Access,
    /// What the mix stage does with it instead, for agents that mix.
    in_mix: Option<Access>,
}

/// Every column with its usage. They are named in full, so that a new one does not compile until it is added here.
fn usages<'a>(columns: &'a Columns, features: FeatureSet) -> Vec<(&'a dyn AnyColumn, Usage)> {
    let Columns {
        number,
        x,
        y,
        z,
        heading,
        clip,
        clock,
        rate,
        id,
        user_data,
        sample_x,
        sample_z,
        sample_yaw,
        frame,
        frame_sine,
        frame_versine,
        deltas,
        poses,
    } = columns;
    let untouched = Usage { stage: Stage::Apply, access: Access::Rare, in_mix: None };
    let playhead = Usage { stage: Stage::Advance, access: Access::Read, in_mix: Some(Access::Read) };
    let sample = Usage { stage: Stage::Extract, access: Access::Read, in_mix: Some(Access::Rare) };
    let transform = Usage { stage: Stage::Apply, access: Access::Read, in_mix: None };
    let on_ground = features.has(FeatureSet::terrain) || features.has(FeatureSet::ground);
    let height = if on_ground { Usage { stage: Stage::Terrain, ..transform } } else { untouched };
    let groups: [(&[&dyn AnyColumn], Usage); 5] = [
        (&[number, id, user_data], untouched),
        (&[clip, clock, rate], playhead),
        (&[sample_x, sample_z, sample_yaw], sample),
        (&[x, z, heading, frame, frame_sine, frame_versine], transform),
        (&[y], height),
    ];
    let mut usages = Vec::new();
    for (group, usage) in groups {
        usages.extend(group.iter().map(|&column| (column, usage)));
    }
    let mut add_outputs = |columns: &[&'a dyn AnyColumn], stage, access| {
        let in_mix = (stage == Stage::Ground).then_some(access);
        usages.extend(columns.iter().map(|&column| (column, Usage { stage, access, in_mix })));
    };
    if let Some([x, y, z, yaw]) = deltas {
        add_outputs(&[x, z, yaw], Stage::Apply, Access::Output);
        add_outputs(&[y], Stage::Apply, Access::FlatOutput);
    }
    if let Some([x, y, z, qx, qy, qz, qw]) = poses {
        add_outputs(&[y, qx, qy, qz, qw], Stage::Ground, Access::Output);
        add_outputs(&[x, z], Stage::Ground, Access::FlatOutput);
    }
    usages
}

/// The stage that works on a table. It is the one that the feature is timed as, unless its work lies outside those.
fn stage_of(table: &str, timed_as: Stage) -> Stage {
    match table {
        "steer" | "facing" | "approach" => Stage::Decide,
        "queue" => Stage::Schedule,
        _ => timed_as,
    }
}

/// Whether a step reads a table's column though it does not change it.
fn is_read(table: &str, is_all_default: bool) -> bool {
    match table {
        // Stages skip a setting that no agent of the block has.
        "settings" => !is_all_default,
        // It is kept for the host to ask about.
        "miss" => false,
        _ => true,
    }
}

/// A block as it was before a step.
struct BlockCopy {
    block: usize,
    len: usize,
    features: FeatureSet,
    mixing: Mask,
    /// In the order of [`usages`].
    columns: Vec<Vec<u8>>,
    /// For each table, the parts that any agent has.
    tables: Vec<Vec<PartCopy>>,
}

struct PartCopy {
    part: Part,
    agents: Mask,
    rows: Vec<Bits>,
}

fn read_rows(table: &dyn AnyTable, part: Part, agents: Mask) -> Vec<Bits> {
    agents.indices().map(|index| table.read(index, part)).collect()
}

fn bytes_of(column: &dyn AnyColumn, block: usize, len: usize) -> &[u8] {
    &column.bytes()[block * BLOCK * column.item_size()..][..len * column.item_size()]
}

impl BlockCopy {
    fn new(crowd: &Crowd, block: usize) -> Self {
        let tables = &crowd.store.features[block];
        let len = (crowd.len() - block * BLOCK).min(BLOCK);
        let features = FeatureSet::of(tables, &crowd.world);
        let columns = usages(&crowd.store.columns, features);
        let parts = |table: &dyn AnyTable| {
            let used = Part::all().map(|part| (part, table.agents(part))).take_while(|(_, agents)| agents.any());
            used.map(|(part, agents)| PartCopy { part, agents, rows: read_rows(table, part, agents) }).collect()
        };
        Self {
            block,
            len,
            features,
            mixing: tables.mix.mask(),
            columns: columns.into_iter().map(|(column, _)| bytes_of(column, block, len).to_vec()).collect(),
            tables: tables.each().map(|(_, table)| parts(table)).collect(),
        }
    }

    fn count_columns(&self, columns: &Columns, add: &mut impl FnMut(Stage, usize)) {
        for ((column, usage), before) in usages(columns, self.features).into_iter().zip(&self.columns) {
            let after = bytes_of(column, self.block, self.len);
            let agents_in_line = LINE / column.item_size();
            for (line, (before, after)) in before.chunks(LINE).zip(after.chunks(LINE)).enumerate() {
                let mut agents = line * agents_in_line..self.len.min((line + 1) * agents_in_line);
                let (stage, access) = match usage.in_mix {
                    Some(access) if agents.all(|index| self.mixing.has(index)) => (Stage::Mix, access),
                    _ => (usage.stage, usage.access),
                };
                let crossings = match access {
                    Access::Output => 1,
                    Access::FlatOutput => usize::from(after.iter().any(|&byte| byte != 0)),
                    _ => crossings(access == Access::Read, before != after),
                };
                add(stage, crossings * after.len());
            }
        }
    }

    fn count_tables(&self, tables: &FeatureTables, add: &mut impl FnMut(Stage, usize)) {
        for (((name, table), &timed_as), parts) in tables.each().zip(FeatureTables::TIMED_AS).zip(&self.tables) {
            for PartCopy { part, agents, rows } in parts {
                let after = read_rows(table, *part, *agents);
                let defaults = table.defaults(*part);
                for (at, field) in table.fields(*part).iter().enumerate() {
                    let size = field.kind.size();
                    let is_read = is_read(name, rows.iter().all(|row| row[at] == defaults[at]));
                    for (before, after) in rows.chunks(LINE / size).zip(after.chunks(LINE / size)) {
                        let has_changed = before.iter().zip(after).any(|(before, after)| before[at] != after[at]);
                        add(stage_of(name, timed_as), crossings(is_read, has_changed) * before.len() * size);
                    }
                }
            }
        }
    }
}

/// How often a line of state is moved: one that changes comes in and goes back out.
fn crossings(is_read: bool, has_changed: bool) -> usize {
    if has_changed { 2 } else { usize::from(is_read) }
}
