//! What every reader must do with any bytes: give an error that names the file, or clips that measure as finite.

use rootstep::{CheckSettings, ClipSettings, Importer};

pub fn import(name: &str, bytes: &[u8]) {
    match Importer::new().read_bytes(name, bytes, &ClipSettings::new()) {
        Err(error) => assert!(error.to_string().starts_with(name)),
        Ok(clips) => {
            assert!(!clips.is_empty());
            for clip in clips {
                let measured = clip.measure();
                let figures = [measured.duration, measured.path_length, measured.top_speed, measured.yaw];
                assert!(figures.iter().all(|figure| figure.is_finite()), "{measured:?}");
                assert!(clip.markers().iter().all(|marker| (0.0..=clip.duration()).contains(&marker.time)));
                clip.check(&CheckSettings::new()).unwrap();
            }
        }
    }
}
