//! The one error type: what went wrong, where, and how to mend it.

use std::fmt;
use std::path::Path;

/// The result of any call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for callers that react to some and report the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value is out of range, not finite, or does not fit the others.
    InvalidArgument,
    /// An agent id is stale, or was never issued.
    UnknownAgent,
    /// A clip's name or id is not in the bank.
    UnknownClip,
    /// A file or byte string is malformed or damaged.
    InvalidData,
    /// The data is sound, but is of a version or kind that this build cannot read.
    Unsupported,
    /// A documented limit was passed, or memory could not be had.
    Limit,
    /// The operating system refused a read or write.
    Io,
}

/// A failure, with its place and its remedy where they are known.
///
/// It prints as `place: message`, followed by a `help:` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    place: Option<String>,
    message: String,
    help: Option<String>,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, place: None, message: message.into(), help: None }))
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidData, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    pub(crate) fn io(path: &Path, cause: &std::io::Error) -> Self {
        Self::new(ErrorKind::Io, cause.to_string()).at(path.display())
    }

    /// Puts `place` before the places already named: `line 3`, then `walk.bvh`, gives `walk.bvh, line 3`.
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.place = Some(match self.0.place.take() {
            Some(inner) => format!("{place}, {inner}"),
            None => place.to_string(),
        });
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The file, line, clip or agent at fault.
    pub fn place(&self) -> Option<&str> {
        self.0.place.as_deref()
    }

    /// What is wrong.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How to mend it.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        f.write_str(self.message())?;
        match self.help() {
            Some(help) => write!(f, "\n  help: {help}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}

/// The candidate that `word` is most likely a slip for, if any is near.
pub(crate) fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let plain = plain_name(&word);
    let likeness = |candidate: &str| match sided_spellings(candidate) {
        // The likest spelling still comes first.
        Some(spellings) if spellings.contains(&plain) => 1.0 + strsim::jaro_winkler(&word, candidate),
        _ => strsim::jaro_winkler(&word, candidate),
    };
    candidates
        .into_iter()
        .map(|candidate| (likeness(&candidate.to_lowercase()), candidate))
        .filter(|&(likeness, _)| likeness > 0.7)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// The other ways in which rigs spell a name that has a side: `rhand`, `handr` and `handright` for `rig:righthand`.
fn sided_spellings(name: &str) -> Option<Vec<String>> {
    let name = plain_name(name.rsplit(':').next()?);
    let side = ["left", "right"].into_iter().find(|side| name.contains(side))?;
    let part = name.replacen(side, "", 1);
    Some([side, &side[..1]].into_iter().flat_map(|side| [format!("{side}{part}"), format!("{part}{side}")]).collect())
}

/// A name's letters and digits, with one word for each end of a limb.
fn plain_name(name: &str) -> String {
    let letters: String = name.chars().filter(|c| c.is_alphanumeric()).collect();
    letters.replace("wrist", "hand").replace("ankle", "foot")
}
