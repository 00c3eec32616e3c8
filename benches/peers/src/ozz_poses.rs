//! Times posing whole figures, in turns with ozz-animation's sampling and local-to-model jobs, on one thread.

use std::ffi::c_void;
use std::time::{Duration, Instant};

use rootstep::lab::measure::figures::{self, JOINTS};
use rootstep::{ClipView, Crowd, Joint, Options, Scenario, Space, Spawn};

use crate::ozz::accepted;
use crate::{DT, Result};

const FIGURES: u64 = 5000;
const FRAMES: usize = 300;
/// ozz keeps positions in 16 bits, and rotations in 15.
const MOST_METRES: f32 = 0.005;

unsafe extern "C" {
    fn ozz_figures_new(parents: *const i32, count: usize) -> *mut c_void;
    fn ozz_figures_free(all: *mut c_void);
    fn ozz_figures_add_clip(all: *mut c_void, keys: *const Joint, count: usize) -> bool;
    fn ozz_figures_add(all: *mut c_void, clip: u32) -> bool;
    fn ozz_figures_pose(all: *mut c_void, ratios: *const f32, count: usize) -> bool;
    fn ozz_figures_position(all: *const c_void, figure: usize, joint: usize, position: *mut [f32; 3]);
}

/// The lines of a report. In each frame both libraries pose every figure, and the median frame counts.
pub fn compare() -> Result<Vec<String>> {
    let mut simulation = Scenario::from_bank(figures::bank()?).agents(FIGURES).start(Options::new().threads(1))?;
    let crowd = simulation.crowd_mut();
    let ids = crowd.ids().to_vec();
    let mut theirs = OzzFigures::new(crowd)?;
    let mut joints = vec![Joint::default(); ids.len() * JOINTS];
    let mut matrices = vec![[[0.0; 4]; 3]; joints.len()];
    let mut times: [Vec<Duration>; 3] = Default::default();
    for _ in 0..FRAMES {
        crowd.step(DT)?;
        let mut ratios = Vec::new();
        for agent in crowd.agents() {
            ratios.push((agent.clip_time() / crowd.bank().clip(agent.clip())?.duration()) as f32);
        }
        times[0].push(timed(|| Ok(crowd.read_joints(&ids, Space::Model, &mut joints)?))?);
        times[1].push(timed(|| Ok(crowd.read_skinning(&ids, Space::Model, &mut matrices)?))?);
        times[2].push(timed(|| theirs.pose(&ratios))?);
    }
    let gap = |(place, joint): (usize, &Joint)| {
        let position = theirs.position(place / JOINTS, place % JOINTS);
        position.iter().zip(joint.position).map(|(a, b)| (a - b) * (a - b)).sum::<f32>().sqrt()
    };
    let metres = joints.iter().enumerate().map(gap).fold(0.0, f32::max);
    if metres > MOST_METRES {
        return Err(format!("ozz is not doing the same work: a joint is {metres} m out").into());
    }
    let [own, skinning, ozz] = times.map(|mut times| {
        times.sort();
        times[FRAMES / 2].as_nanos() as f64 / joints.len() as f64
    });
    let row = |name: &str, time: f64| format!("{name:<22}{time:8.2} ns/joint {:11.1}×", time / own);
    Ok(vec![
        format!("\n{FIGURES} figures of {JOINTS} joints, in model space"),
        row("rootstep", own),
        row("rootstep, skinning", skinning),
        format!("{}   every joint within {:.2} mm of rootstep's", row("ozz-animation", ozz), metres * 1000.0),
    ])
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

/// Owns what `ozz_figures_new` returned, which is live until this is dropped.
struct OzzFigures(*mut c_void);

impl OzzFigures {
    fn new(crowd: &Crowd) -> Result<Self> {
        let figure = crowd.bank().clips().find_map(|clip| clip.figure()).ok_or("the bank has no figure")?;
        let parents: Vec<i32> = figure.parents().map(|parent| parent.map_or(-1, |parent| parent as i32)).collect();
        // SAFETY: the pointer and length are those of the vector.
        let all = Self(unsafe { ozz_figures_new(parents.as_ptr(), parents.len()) });
        accepted(!all.0.is_null(), "the skeleton")?;
        for clip in crowd.bank().clips() {
            let keys = local_keys(crowd, clip)?;
            // SAFETY: the figures are live, and there is a whole pose for each key.
            accepted(unsafe { ozz_figures_add_clip(all.0, keys.as_ptr(), keys.len() / JOINTS) }, "a clip")?;
        }
        for clip in crowd.clips() {
            // SAFETY: the figures are live, and the callee checks the clip's index.
            accepted(unsafe { ozz_figures_add(all.0, clip.index()) }, "a figure")?;
        }
        Ok(all)
    }

    fn pose(&mut self, ratios: &[f32]) -> Result<()> {
        // SAFETY: the figures are live, and the callee checks the length.
        accepted(unsafe { ozz_figures_pose(self.0, ratios.as_ptr(), ratios.len()) }, "a frame")
    }

    fn position(&self, figure: usize, joint: usize) -> [f32; 3] {
        let mut position = [0.0; 3];
        // SAFETY: the figures are live, the callee checks the indices, and it writes three numbers.
        unsafe { ozz_figures_position(self.0, figure, joint, &mut position) };
        position
    }
}

impl Drop for OzzFigures {
    fn drop(&mut self) {
        // SAFETY: the figures are live or null, and are not used again.
        unsafe { ozz_figures_free(self.0) }
    }
}

/// Every joint of a clip at each of its keys, relative to its parent.
fn local_keys(crowd: &Crowd, clip: ClipView<'_>) -> Result<Vec<Joint>> {
    let spans = clip.to_clip().key_count().max(2) - 1;
    let mut keys = Crowd::new(crowd.bank().clone());
    let at_key = |key: usize| Spawn::new(clip.id()).clip_time(clip.duration() * key as f64 / spans as f64);
    let ids = keys.spawn((0..=spans).map(at_key))?.to_vec();
    let mut joints = vec![Joint::default(); ids.len() * JOINTS];
    keys.read_joints(&ids, Space::Local, &mut joints)?;
    Ok(joints)
}
