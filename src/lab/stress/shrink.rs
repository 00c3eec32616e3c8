//! Shrinking a scenario that shows a violation to the fewest agents, commands and frames that still show one.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use toml::{Table, Value};

use super::document::{self, list};
use super::order::number;
use super::round::{Round, Twins};
use super::{Plan, Report, Subject, Violation};
use crate::Scenario;

/// A command is due at a frame that starts this little before its time.
const GRACE: f64 = 1e-6;
/// The keys by which a command names groups.
const GROUP_KEYS: [&str; 3] = ["group", "to", "relative_to"];

/// A scenario file that shows a violation.
#[derive(Clone, Debug)]
pub struct Shrunk {
    /// The file's text.
    pub text: String,
    /// How many agents it has.
    pub agents: u64,
    /// How many commands.
    pub commands: u64,
    /// How many frames. The violation is in the last.
    pub frames: u64,
}

/// Shrinks the round of a violation for as long as `go_on` says to. Gives nothing if no scenario file shows it.
///
/// A plan's own bank is named as the file `bank`, which must have been written. The text is for a file in `folder`.
/// Both are given from the root.
pub fn shrink(
    plan: &Plan,
    violation: &Violation,
    bank: Option<&str>,
    folder: &Path,
    go_on: &dyn Fn() -> bool,
) -> Option<Shrunk> {
    let mut round = Round::new(plan, violation.seed, Twins::None, true).ok()?;
    round.run(violation.frame, &mut Report::default(), &|| true);
    let agents = round.total_agents();
    let mut whole = round.document(violation.frame);
    whole.extend(bank.map(|bank| ("bank".to_owned(), bank.into())));
    let needs_twins = !["reference", "invariants"].contains(&&*violation.finding.check);
    let twins = if needs_twins { Twins::All } else { Twins::None };
    let mut shrinker = Shrinker { plan, twins, go_on, best: None, agents };

    let guesses = violation.finding.agent.map(|agent| guesses(&whole, agent, agents)).unwrap_or_default();
    guesses.into_iter().chain([whole]).find(|guess| shrinker.accepts(guess.clone()))?;
    while shrinker.shrink_each_part() {}
    let best = shrinker.best?;
    let [commands, frames] = ["at", "dt"].map(|key| list(&best, key).len() as u64);
    let agents = if best.contains_key("only") { list(&best, "only").len() as u64 } else { shrinker.agents };
    Some(Shrunk { text: document::text(&document::moved_to(best, folder)), agents, commands, frames })
}

/// What is likely to be enough: one agent, and those that its commands name.
fn guesses(whole: &Table, agent: u64, agents: u64) -> Vec<Table> {
    let groups = list(whole, "group");
    if !is_one_agent_a_group(whole, agents) {
        return vec![with(whole, "only", vec![Value::from(agent as i64)])];
    }
    let mut names: HashSet<_> = groups.get(agent as usize).and_then(name).into_iter().collect();
    let alone = keep_groups(whole, |group| name(group).is_some_and(|name| names.contains(name)));
    let mut known = 0;
    while std::mem::replace(&mut known, names.len()) < names.len() {
        for command in list(whole, "at") {
            if named_by(command).any(|name| names.contains(name)) {
                names.extend(named_by(command));
            }
        }
    }
    let related = keep_groups(whole, |group| name(group).is_some_and(|name| names.contains(name)));
    // The others may be needed only to fill its vector or block.
    let among_others = with(&related, "group", groups.to_vec());
    vec![alone, related, among_others]
}

fn is_one_agent_a_group(document: &Table, agents: u64) -> bool {
    let groups = list(document, "group");
    let is_single = |group: &Value| group.get("count").is_none_or(|count| number(count) == Some(1.0));
    groups.len() as u64 == agents && groups.iter().all(is_single) && !document.contains_key("only")
}

fn name(table: &Value) -> Option<&str> {
    table.get("name")?.as_str()
}

fn named_by(command: &Value) -> impl Iterator<Item = &str> {
    GROUP_KEYS.into_iter().filter_map(|key| command.get(key)?.as_str())
}

fn with(document: &Table, key: &str, items: Vec<Value>) -> Table {
    let others = document.iter().filter(|(other, _)| *other != key).map(|(key, value)| (key.clone(), value.clone()));
    others.chain([(key.to_owned(), items.into())]).collect()
}

fn without(items: &[Value], range: Range<usize>) -> Vec<Value> {
    [&items[..range.start], &items[range.end..]].concat()
}

/// Drops the other groups, and the commands that name them.
fn keep_groups(document: &Table, keep: impl Fn(&Value) -> bool) -> Table {
    with_groups(document, list(document, "group").iter().filter(|group| keep(group)).cloned().collect())
}

fn with_groups(document: &Table, groups: Vec<Value>) -> Table {
    let names: HashSet<_> = groups.iter().filter_map(name).collect();
    let commands = list(document, "at").iter().filter(|command| named_by(command).all(|name| names.contains(name)));
    with(&with(document, "at", commands.cloned().collect()), "group", groups)
}

/// Drops the clips that nothing else in the document names, if there are any.
fn without_unnamed_clips(document: &Table) -> Option<Table> {
    let rest = document::text(&with(document, "clip", Vec::new()));
    let words: HashSet<_> = rest.split(['"', '\'', '\n', '=']).map(str::trim).collect();
    let clips = list(document, "clip");
    let named = Vec::from_iter(clips.iter().filter(|clip| name(clip).is_none_or(|name| words.contains(name))).cloned());
    (named.len() < clips.len()).then(|| with(document, "clip", named))
}

fn frame_times(document: &Table) -> Vec<f64> {
    list(document, "dt").iter().filter_map(number).collect()
}

/// When each frame starts, and then when the last ends.
fn starts(dts: &[f64]) -> Vec<f64> {
    let ends = dts.iter().scan(0.0, |time, dt| {
        *time += dt;
        Some(*time)
    });
    [0.0].into_iter().chain(ends).collect()
}

/// Puts frames of these lengths in place of a range of them, and moves what is timed to the frames that are left.
fn with_frames(document: &Table, range: Range<usize>, instead: &[f64]) -> Table {
    let old = frame_times(document);
    let new = [&old[..range.start], instead, &old[range.end..]].concat();
    let (old_starts, new_starts) = (starts(&old), starts(&new));
    let mut document = with(document, "dt", new.iter().map(|&dt| dt.into()).collect());
    document.insert("frames".to_owned(), (new.len() as i64).into());
    for key in ["group", "at"] {
        for table in document.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten() {
            let Some(time) = table.get_mut("time") else { continue };
            let Some(seconds) = number(time) else { continue };
            let frame = old_starts.partition_point(|start| start + GRACE < seconds);
            let frame = if frame < range.end { frame.min(range.start) } else { frame - range.len() + instead.len() };
            *time = new_starts[frame.min(new.len())].into();
        }
    }
    document
}

struct Shrinker<'a> {
    plan: &'a Plan,
    twins: Twins,
    go_on: &'a dyn Fn() -> bool,
    best: Option<Table>,
    /// How many agents the best spawns, before it leaves any out.
    agents: u64,
}

impl Shrinker<'_> {
    /// Runs a scenario as it is written. If that shows a violation it becomes the best, up to that frame.
    fn accepts(&mut self, mut document: Table) -> bool {
        let frames = list(&document, "dt").len();
        let run = || {
            let scenario = Scenario::parse(&document::text(&document), "").ok()?;
            let subject = Subject::of_document(scenario, document.clone()).ok()?;
            let plan = Plan { subject, options: self.plan.options, ..Plan::default() };
            let mut round = Round::new(&plan, 0, self.twins, false).ok()?;
            let mut report = Report::default();
            round.run(frames as u64, &mut report, self.go_on);
            Some((report.violation?.frame as usize, round.total_agents()))
        };
        let Some((frame, agents)) = (self.go_on)().then(run).flatten() else { return false };
        if frame < frames {
            document = with_frames(&document, frame..frames, &[]);
        }
        self.best = Some(document);
        self.agents = agents;
        true
    }

    /// Takes out ever shorter runs of the `count` items that `cut` removes. Says whether any could go.
    fn reduce(&mut self, count: impl Fn(&Table) -> usize, cut: impl Fn(&Table, Range<usize>) -> Table) -> bool {
        let count = |this: &Self| this.best.as_ref().map_or(0, &count);
        let before = count(self);
        let mut length = before;
        while length > 0 && (self.go_on)() {
            let mut start = 0;
            while let Some(best) = self.best.as_ref().filter(|_| start < count(self) && (self.go_on)()) {
                let end = count(self).min(start + length);
                if !self.accepts(cut(best, start..end)) {
                    start = end;
                }
            }
            length = if length == 1 { 0 } else { length.div_ceil(2) };
        }
        count(self) < before
    }

    fn reduce_list(&mut self, key: &str) -> bool {
        self.reduce(|best| list(best, key).len(), |best, range| with(best, key, without(list(best, key), range)))
    }

    /// Says whether anything could go.
    fn shrink_each_part(&mut self) -> bool {
        // Clips are most of the text, so each later trial is quicker without those that are not played.
        if let Some(fewer) = self.best.as_ref().and_then(without_unnamed_clips) {
            self.accepts(fewer);
        }
        let groups = |best: &Table| list(best, "group").len();
        let mut has_shrunk = self.reduce(groups, |best, range| with_groups(best, without(list(best, "group"), range)));
        let is_unlisted = |best: &&Table| !best.contains_key("only") && !is_one_agent_a_group(best, self.agents);
        if let Some(best) = self.best.as_ref().filter(is_unlisted) {
            self.accepts(with(best, "only", (0..self.agents as i64).map(Value::from).collect()));
        }
        has_shrunk |= self.reduce_list("only");
        has_shrunk |= self.reduce_list("at");
        has_shrunk |= self.reduce_list("clip");

        // The last frame shows the violation. An earlier one may go, or be joined to the one before.
        let earlier = |spare: usize| move |best: &Table| list(best, "dt").len().saturating_sub(spare);
        has_shrunk |= self.reduce(earlier(1), |best, range| with_frames(best, range, &[]));
        has_shrunk |= self.reduce(earlier(2), |best, range| {
            let joined = range.start..range.end + 1;
            with_frames(best, joined.clone(), &[frame_times(best)[joined].iter().sum()])
        });
        has_shrunk | self.shrink_the_world()
    }

    fn shrink_the_world(&mut self) -> bool {
        let mut has_shrunk = false;
        for key in ["world", "locomotion", "outputs", "coarse", "seed"] {
            has_shrunk |= self.reduce(
                |best| best.contains_key(key).into(),
                |best, _| {
                    let mut smaller = best.clone();
                    smaller.remove(key);
                    smaller
                },
            );
        }
        let world = |best: &Table| best.get("world").and_then(Value::as_table).cloned().unwrap_or_default();
        let with_world = |best: &Table, world: Table| {
            Table::from_iter(best.clone().into_iter().chain([("world".to_owned(), world.into())]))
        };
        has_shrunk |= self.reduce(
            |best| world(best).contains_key("terrain").into(),
            |best, _| with_world(best, world(best).into_iter().filter(|(key, _)| key != "terrain").collect()),
        );
        let walls = |best: &Table| list(&world(best), "walls").len();
        has_shrunk
            | self.reduce(walls, |best, range| {
                let world = world(best);
                with_world(best, with(&world, "walls", without(list(&world, "walls"), range)))
            })
    }
}
