//! The clip checks, and the lists of what they find.

use std::ffi::c_char;

use rootstep::{CheckSettings, Clip, Finding};

use crate::bank::RootstepBank;
use crate::handles::{Handle, handle};
use crate::pointers::{self, Growing, RootstepText, fill, give, given, items, text};
use crate::status::{Result, RootstepStatus, call};

/// The faults that one check found.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct RootstepFindings {
    /// Opaque. Zero is the null handle.
    pub id: u64,
}

/// A finding, and the word for its kind, which must outlive the call that reads it.
pub(crate) struct Kept {
    fault: String,
    finding: Finding,
}

handle!(RootstepFindings, Vec<Kept>, "findings");

unsafe fn keep(out: *mut RootstepFindings, find: impl FnOnce() -> Result<Vec<Finding>>) -> RootstepStatus {
    let kept = |finding: Finding| Kept { fault: finding.fault.to_string(), finding };
    call(|| give("findings", out, || Ok(RootstepFindings::issue(find()?.into_iter().map(kept).collect()))))
}

fn copy_of(bank: RootstepBank, clip: u32) -> Result<Clip> {
    bank.clip(clip, |clip| Ok(clip.to_clip()))
}

/// What to hold a clip to, beyond the checks that every clip gets. Null leaves a setting out.
#[repr(C)]
pub struct RootstepCheckSettings {
    /// The net distance that it should cover.
    pub distance: *const f64,
    /// The mean speed that it should have along its path.
    pub speed: *const f64,
    /// How far either may be off, as a share of what is wanted. The default is 0.05.
    pub tolerance: *const f64,
    /// Kinds of fault to leave unreported, such as "seam".
    pub allow: *const *const c_char,
    /// How many.
    pub allow_count: usize,
}

impl Growing for RootstepCheckSettings {}

impl RootstepCheckSettings {
    unsafe fn build(&self) -> Result<CheckSettings> {
        let mut checks = CheckSettings::new();
        checks = given("distance", self.distance)?.into_iter().fold(checks, CheckSettings::distance);
        checks = given("speed", self.speed)?.into_iter().fold(checks, CheckSettings::speed);
        checks = given("tolerance", self.tolerance)?.into_iter().fold(checks, CheckSettings::tolerance);
        for &fault in items("allow", self.allow, self.allow_count)? {
            checks = checks.allow(text("a fault to allow", fault)?.parse()?);
        }
        Ok(checks)
    }
}

/// Looks for the faults that show in a baked clip; docs/reference/clips.md lists them. `settings` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_check(
    bank: RootstepBank,
    clip: u32,
    settings: *const RootstepCheckSettings,
    size: usize,
    findings: *mut RootstepFindings,
) -> RootstepStatus {
    keep(findings, || Ok(copy_of(bank, clip)?.check(&pointers::settings("settings", settings, size)?.build()?)?))
}

/// Looks for a jump in pose or speed if `next` starts where `clip` ends, with no fade.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_clip_check_transition(
    bank: RootstepBank,
    clip: u32,
    next: u32,
    findings: *mut RootstepFindings,
) -> RootstepStatus {
    keep(findings, || Ok(copy_of(bank, clip)?.check_transition(&copy_of(bank, next)?)))
}

/// One fault in a clip. Its texts are valid until its list is freed.
#[repr(C)]
pub struct RootstepFinding {
    /// Its kind, such as "seam" or "no-travel".
    pub fault: RootstepText,
    /// Its size, in `unit`.
    pub figure: f64,
    /// "m", "m/s" or "deg".
    pub unit: RootstepText,
    /// What is wrong, with the figure in it.
    pub message: RootstepText,
    /// How to mend it.
    pub fix: RootstepText,
}

impl Growing for RootstepFinding {}

/// Copies up to `capacity` findings, and says how many there are in all. A sound clip has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rootstep_findings_read(
    findings: RootstepFindings,
    list: *mut RootstepFinding,
    size: usize,
    capacity: usize,
    total: *mut usize,
) -> RootstepStatus {
    let describe = |Kept { fault, finding }: &Kept| RootstepFinding {
        fault: fault.as_str().into(),
        figure: finding.figure,
        unit: finding.unit.into(),
        message: finding.message.as_str().into(),
        fix: finding.fix.as_str().into(),
    };
    let read = |all: &Vec<Kept>| fill("list", list, size, all.iter().take(capacity).map(describe)).map(|()| all.len());
    call(|| give("total", total, || findings.read(read)))
}

/// Frees a list of findings.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_findings_free(findings: RootstepFindings) -> RootstepStatus {
    call(|| findings.free())
}
