//! What a recording reads, beyond the public queries, to say why an agent moves. It is all worked out from the state.

use super::{Agent, Crowd};
use crate::feature::{Link, Mixer};

/// The part that a clip plays in an agent's pose.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LayerRole {
    /// The agent's only clip, or one of its blend.
    Playing,
    FadingOut,
    StoppedMontage,
    Montage,
    /// A montage that leaves the moving to what runs under it.
    Gesture,
}

/// How one of [`Agent::layers`] is played.
#[derive(Clone, Copy)]
pub(crate) struct LayerPlayback {
    pub role: LayerRole,
    /// Seconds of clip in one of the agent's seconds. None if its driver's phase sets the pace.
    pub rate: Option<f64>,
}

impl<'a> Agent<'a> {
    pub(crate) fn crowd(&self) -> &'a Crowd {
        self.crowd
    }

    /// One for each of [`Agent::layers`], in the same order.
    pub(crate) fn layer_playbacks(&self) -> Vec<LayerPlayback> {
        let (tables, index) = self.features();
        let (bank, columns) = (&self.crowd.bank, &self.crowd.store.columns);
        let driver = tables.link.get(index).filter(|link| link.flags & Link::SYNC != 0).map(|link| link.driver);
        let driver = driver.and_then(|driver| self.crowd.agent(driver).ok());

        let mixer = Mixer::new(bank, columns.clip[self.row], columns.clock[self.row], &tables.mix, index);
        let is_fading = tables.mix.get(index).is_some_and(|mix| mix.fade_left > 0.0);
        let mixed = mixer.layers().iter().map(|layer| LayerPlayback {
            role: if is_fading && layer.to == 0.0 { LayerRole::FadingOut } else { LayerRole::Playing },
            rate: driver.is_none().then(|| self.rate() * f64::from(mixer.layer_rate(layer))),
        });
        let stopped = tables.stopped.get(index).map(|stopped| {
            let keys_per_second = bank.view(crate::bank::ClipId(stopped.clip)).track().keys_per_second;
            let rate = if keys_per_second > 0.0 { stopped.speed / keys_per_second } else { 1.0 };
            LayerPlayback { role: LayerRole::StoppedMontage, rate: Some(rate) }
        });
        let montage = self.montage_rate().map(|rate| LayerPlayback {
            role: if tables.montage.moves(index) { LayerRole::Montage } else { LayerRole::Gesture },
            rate: driver.is_none_or(|driver| !driver.is_in_montage()).then_some(rate),
        });
        mixed.chain(stopped).chain(montage).collect()
    }
}
