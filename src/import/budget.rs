//! A bound on what a set of files may bake to, so that a few bytes cannot ask for gigabytes.

use std::collections::HashSet;
use std::f64::consts::{PI, TAU};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use glam::DVec3;

use crate::clip::{Clip, ClipSettings, RootTrack, Rotations};
use crate::error::{Error, Result};

/// Each file may have this many keys, read or baked, for each of its bytes.
const KEYS_PER_BYTE: u64 = 2;
/// The files together may have this many more.
const SPARE_KEYS: u64 = 1 << 21;
/// This many keys of a skeleton's joints count as one of a root.
const JOINTS_PER_KEY: usize = 4;
/// The turns that they may make beyond half a turn a key. These are known before any key is baked.
const SPARE_TURNS: u64 = 30_000;

const TOO_MANY_KEYS: &str = "the clips need over 2 million keys, out of all proportion to the size of their files";
const TOO_MANY_TURNS: &str = "the clips together turn more than 30,000 times between their keys, which is the limit";

/// What the files that are read together have taken beyond their own shares.
///
/// It only grows, so the order in which they are read does not decide whether they all fit.
#[derive(Default)]
pub(crate) struct Budget {
    keys: AtomicU64,
    turns: AtomicU64,
}

/// One input's share of a [`Budget`].
pub(crate) struct Allowance<'a> {
    budget: &'a Budget,
    keys_left: u64,
    /// The files whose size has been counted.
    files: HashSet<PathBuf>,
}

impl Budget {
    pub(crate) fn allowance(&self) -> Allowance<'_> {
        Allowance { budget: self, keys_left: 0, files: HashSet::new() }
    }

    /// Whether this error came from a budget that ran out.
    #[cfg(feature = "cli")]
    pub(crate) fn caused(error: &Error) -> bool {
        matches!(error.message(), TOO_MANY_KEYS | TOO_MANY_TURNS)
    }
}

impl Allowance<'_> {
    /// Adds the share of this many bytes of input.
    pub(crate) fn grant(&mut self, bytes: u64) {
        self.keys_left = self.keys_left.saturating_add(bytes.saturating_mul(KEYS_PER_BYTE));
    }

    /// Adds a file's share, unless it has been added already.
    pub(crate) fn grant_file(&mut self, path: &Path, bytes: u64) {
        if self.files.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            self.grant(bytes);
        }
    }

    /// Pays for a track that has been read, and for the turns that it will make.
    pub(crate) fn hold(&mut self, track: &RootTrack, settings: &ClipSettings) -> Result<()> {
        // A clip that is past the limit by itself gets baking's own message.
        let turns = spare_turns(track, settings).min(SPARE_TURNS);
        if turns > 0 && self.budget.turns.fetch_add(turns, Ordering::Relaxed) + turns > SPARE_TURNS {
            return Err(Error::limit(TOO_MANY_TURNS).with_help("check their angles and turn_deg"));
        }
        let feet = track.source.feet.as_ref().map_or(0, |feet| feet.times.len());
        let joints = track.source.joints.as_ref().map_or(0, |joints| joints.frames.len() / JOINTS_PER_KEY);
        self.spend_keys(track.times.len() + feet + joints)
    }

    /// Bakes a track, and pays for the clip.
    pub(crate) fn bake(&mut self, track: &RootTrack, name: &str, settings: &ClipSettings) -> Result<Clip> {
        let clip = track.bake(name, settings)?;
        self.spend_keys(clip.keys.len() + clip.unextracted.as_ref().map_or(0, Vec::len))?;
        Ok(clip)
    }

    pub(crate) fn spend_keys(&mut self, keys: usize) -> Result<()> {
        let short = (keys as u64).saturating_sub(self.keys_left);
        self.keys_left = self.keys_left.saturating_sub(keys as u64);
        if short > 0 && self.budget.keys.fetch_add(short, Ordering::Relaxed) + short > SPARE_KEYS {
            return Err(Error::limit(TOO_MANY_KEYS).with_help(
                "sudden jumps and fast spins bake to many keys; mend those, or take fewer clips at a time",
            ));
        }
        Ok(())
    }
}

/// The whole turns that a clip asks for beyond half a turn a key.
fn spare_turns(track: &RootTrack, settings: &ClipSettings) -> u64 {
    let beyond_half =
        |pair: &[[f64; 3]]| ((DVec3::from(pair[1]) - DVec3::from(pair[0])).abs().element_sum() - PI).max(0.0);
    let authored = match &track.rotations {
        Rotations::Angles(keys) => keys.windows(2).map(beyond_half).sum(),
        Rotations::Quaternions(_) => 0.0,
    };
    (settings.turn.unwrap_or(0.0).abs().max(authored) / TAU) as u64
}
