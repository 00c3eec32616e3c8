//! Scenario files as tables: those that users give, and those that rounds are written out as.

use std::path::{Component, Path, PathBuf};

use toml::{Table, Value};

use super::order::{Keys, Order, keys};
use crate::{Error, Result, World};

/// The tables of a file, in the order that they are written.
const TABLES: [&str; 6] = ["clip", "group", "at", "world", "locomotion", "outputs"];

/// A scenario file that has been read as one already, with each key in one spelling and each path from the root.
pub(super) fn read(path: &Path) -> Result<Table> {
    let text = crate::import::text::read_text(path)?;
    let parsed = text.parse::<Table>().map_err(|cause| Error::data(cause.message()).at(path.display()))?;
    let folder = std::path::absolute(path).ok().and_then(|path| Some(path.parent()?.to_owned())).unwrap_or_default();
    let from_the_root = |name: &str| {
        let written = folder.join(name);
        if written.exists() { written } else { folder.join(name.replace('\\', "/")) }
    };
    let mut document = tidied(parsed, &from_the_root);
    document.remove("expect");
    for key in ["clip", "group", "at"] {
        if let Some(single @ Value::Table(_)) = document.get_mut(key) {
            *single = Value::Array(vec![single.clone()]);
        }
    }
    Ok(document)
}

/// The same scenario, for a file in `folder`, which is given from the root.
pub(super) fn moved_to(document: Table, folder: &Path) -> Table {
    let from_the_folder = |name: &str| {
        let path = Path::new(name);
        let shared = std::iter::zip(path.components(), folder.components()).take_while(|(a, b)| a == b).count();
        let up = folder.components().skip(shared).map(|_| Component::ParentDir);
        // A path on another drive has nothing in common with it.
        if shared == 0 { path.to_owned() } else { up.chain(path.components().skip(shared)).collect() }
    };
    tidied(document, &from_the_folder)
}

/// With each key in one spelling, and each file's name changed by `place`.
fn tidied(table: Table, place: &dyn Fn(&str) -> PathBuf) -> Table {
    let plain = |word: &str| word.trim().to_ascii_lowercase().replace(['-', ' '], "_");
    let is_command = table.keys().any(|key| plain(key) == "do");
    let inner = |value| match value {
        Value::Table(table) => Value::Table(tidied(table, place)),
        other => other,
    };
    let entry = |(key, value): (String, Value)| {
        let key = plain(&key);
        let value = match (key.as_str(), value) {
            // Their keys are names.
            ("markers" | "replace", value) => value,
            ("do", Value::String(word)) => plain(&word).into(),
            ("file" | "bank" | "walls", Value::String(name)) if !is_command => {
                place(&name).to_string_lossy().into_owned().into()
            }
            (_, Value::Array(items)) => Value::Array(items.into_iter().map(inner).collect()),
            (_, value) => inner(value),
        };
        (key, value)
    };
    table.into_iter().map(entry).collect()
}

pub(super) fn text(document: &Table) -> String {
    let part = |keep: &dyn Fn(&str) -> bool| {
        let kept = document
            .iter()
            .filter(|(key, value)| keep(key) && value.as_array().is_none_or(|list| !list.is_empty() || *key == "only"));
        Table::from_iter(kept.map(|(key, value)| (key.clone(), value.clone()))).to_string()
    };
    let parts = [part(&|key| !TABLES.contains(&key))].into_iter().chain(TABLES.map(|table| part(&|key| key == table)));
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The items of one of a document's lists.
pub(super) fn list<'a>(document: &'a Table, key: &str) -> &'a [Value] {
    document.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub(super) fn world(world: &World) -> Table {
    let wall = |(index, ends): (usize, &[f64; 4])| match world.wall_heights().get(index) {
        Some(&[bottom, top]) => keys().with_list("ends", *ends).with("bottom", bottom).with("top", top).0.into(),
        None => Value::from(ends.to_vec()),
    };
    let mut table = keys().with("gravity", world.gravity());
    if !world.walls().is_empty() {
        table = table.with("walls", Vec::from_iter(world.walls().iter().enumerate().map(wall)));
    }
    if let Some(terrain) = world.terrain() {
        let heights = Vec::from_iter(terrain.rows().map(|row| Vec::from_iter(row.iter().copied().map(f64::from))));
        let terrain =
            keys().with_list("origin", terrain.origin()).with("cell", terrain.cell()).with("heights", heights);
        table = table.with("terrain", terrain.0);
    }
    table.0
}

/// The made-up commands of a round, as a scenario's tables. Each agent is a group, named after its number.
#[derive(Default)]
pub(super) struct Log {
    pub groups: Vec<Value>,
    pub commands: Vec<Value>,
}

impl Log {
    pub(super) fn add(&mut self, order: &Order, time: f64) {
        let name = |number: u64| format!("agent {number}");
        for (index, own) in order.keys.iter().enumerate() {
            let mut table: Keys = own.clone().with("time", time);
            if order.word == "spawn" {
                self.groups.push(table.with("name", name(self.groups.len() as u64)).0.into());
                continue;
            }
            if let Some(agent) = order.agents.get(index) {
                table = table.with("group", name(agent.number));
            }
            if let Some(partner) = order.partners.get(index) {
                table = table.with(if order.word == "warp" { "relative_to" } else { "to" }, name(partner.number));
            }
            self.commands.push(table.with("do", order.word).0.into());
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_moved_scenario_names_its_files_from_its_new_folder() {
        let document = "bank = '/a/b/all.bank'\nclip = [{ file = '/a/clips/walk.bvh' }]".parse().unwrap();
        let moved: Table = "bank = 'all.bank'\nclip = [{ file = '../clips/walk.bvh' }]".parse().unwrap();
        assert_eq!(moved_to(document, Path::new("/a/b")), moved);
    }
}
