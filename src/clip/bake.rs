//! The order in which settings turn a root track into a clip.

use super::{Clip, ClipSettings, RootTrack};
use crate::error::{Error, ErrorKind, Result};

impl RootTrack {
    /// Splits the track into motion and grounded pose, on evenly spaced keys.
    pub fn bake(&self, name: impl Into<String>, settings: &ClipSettings) -> Result<Clip> {
        settings.validate()?;
        Err(Error::new(ErrorKind::Unsupported, "baking is not built yet").at(name.into()))
    }
}
