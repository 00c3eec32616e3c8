//! Where a clip came from, for hosts that play the source animation on their own skeletons.

/// The file, the animation and the stretch of it that a clip was baked from.
///
/// ```
/// use rootstep::{ClipRange, ClipSettings, Importer};
///
/// let csv = "t,x,y,z,yaw_deg\n10,0,0.9,0,0\n14,0,0.9,5.6,0\n";
/// let clips = Importer::new().read_bytes("walk.csv", csv, &ClipSettings::new().range(ClipRange::Seconds(1.0, 2.0)))?;
/// let source = clips[0].source().unwrap();
/// assert_eq!((source.file.as_deref(), source.time(0.25)), (Some("walk.csv"), 11.25));
/// # Ok::<(), rootstep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipSource {
    /// The path as it was given to the importer, or written in the scenario. A track built in code has none.
    pub file: Option<String>,
    /// The animation's whole name in the file, if it has one.
    pub animation: Option<String>,
    /// The animation's place in the file, from 0.
    pub animation_index: Option<u32>,
    /// When the clip begins, in seconds on the clock of the source's own keys.
    pub start: f64,
    /// The stretch that was kept, such as a cycle that was found, as [`ClipRange::Seconds`](super::ClipRange::Seconds)
    /// would give it: in seconds from the first key after any T-pose that was dropped.
    pub range: [f64; 2],
    /// Whether left and right were swapped.
    pub mirrored: bool,
    /// Seconds of the source in one of the clip: its `speed` setting.
    pub speed: f64,
}

impl Default for ClipSource {
    fn default() -> Self {
        Self {
            file: None,
            animation: None,
            animation_index: None,
            start: 0.0,
            range: [0.0; 2],
            mirrored: false,
            speed: 1.0,
        }
    }
}

impl ClipSource {
    /// The time in the source animation that a time in the clip shows.
    pub fn time(&self, clip_time: f64) -> f64 {
        self.start + clip_time * self.speed
    }
}
