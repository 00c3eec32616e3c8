//! Names that stay apart after a format has had its say about their spelling.

use std::collections::HashSet;

/// The names in one scope. Some programs ignore case, so this does.
#[derive(Default)]
pub(super) struct Names(HashSet<String>);

impl Names {
    pub(super) fn with(taken: &[String]) -> Self {
        Self(taken.iter().map(|name| name.to_lowercase()).collect())
    }

    /// Takes `wanted`, with a number after it if need be.
    pub(super) fn take(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        let mut number = 1;
        while !self.0.insert(name.to_lowercase()) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        name
    }

    /// Takes a name for a new bone above all the others.
    pub(super) fn take_root(&mut self) -> String {
        self.take(if self.0.contains("root") { "root_motion" } else { "root" })
    }
}
