//! A folder in which the binary is run, and the CSV files that it leaves there.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

/// A command's exit code, and what it printed.
pub(crate) struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

/// A row of a CSV file, by column name.
pub(crate) type Row = HashMap<String, String>;

pub(crate) fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn with(self, name: &str, bytes: impl AsRef<[u8]>) -> Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub(crate) fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn rows(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    /// Every file's name, hidden ones included, in order.
    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rootstep"));
        command.args(line.split_whitespace()).current_dir(self.0.path());
        command
    }

    pub(crate) fn run(&self, line: &str) -> Ran {
        let done = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ran { code: done.status.code().unwrap(), out: text(done.stdout), err: text(done.stderr) }
    }

    /// The report of a command that must succeed.
    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> Value {
        let done = self.command(line).arg("--json").output().unwrap();
        assert!(done.status.success(), "{line}: {}", String::from_utf8_lossy(&done.stderr));
        serde_json::from_slice(&done.stdout).unwrap()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, line: &str, words: &str) {
        assert_bad_input(&self.command(line).output().unwrap(), words);
    }
}

#[track_caller]
pub(crate) fn assert_bad_input(done: &Output, words: &str) {
    let message = String::from_utf8_lossy(&done.stderr);
    assert!(done.status.code() == Some(2) && message.contains(words), "no `{words}`: {}: {message}", done.status);
    assert!(done.stdout.is_empty());
}
