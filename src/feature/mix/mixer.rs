//! Rearranging one agent's layers, for a new clip or blend.
//!
//! Whatever is playing keeps the weight and speed that it has now, so a fade can be interrupted with no jump.

use super::{Layer, MAX_LAYERS, Mix, set_lead};
use crate::bank::{Bank, ClipId, ClipView, INSTANT};
use crate::feature::Block;
use crate::range;
use crate::store::Table;

/// Room for a full mix and four new clips.
const ROOM: usize = MAX_LAYERS + 4;

/// A phase is always short of 1.
pub(super) const LAST_PHASE: f64 = 1.0 - f64::EPSILON;

/// How the old mix gives way to the new.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Fade {
    pub seconds: f64,
    /// Only the pose fades.
    pub drop_outgoing: bool,
}

impl Fade {
    pub(crate) fn is_instant(self) -> bool {
        self.seconds <= INSTANT
    }
}

/// One clip of a blend.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wanted {
    pub clip: ClipId,
    pub weight: f32,
    pub rate: f32,
}

/// An agent's layers, lead first. `from` and `motion_from` are the weights that each has now.
pub(crate) struct Mixer<'a> {
    bank: &'a Bank,
    layers: [Layer; ROOM],
    len: usize,
    /// How many layers are wanted. They come first.
    wanted: usize,
    phase: f64,
    keep: f32,
    keep_to: f32,
}

impl<'a> Mixer<'a> {
    pub(crate) fn new(bank: &'a Bank, clip: i32, clock: f64, mixes: &Table<Mix>, index: usize) -> Self {
        let layers = [Layer::alone(clip, clock); ROOM];
        let mut mixer = Self { bank, layers, len: 1, wanted: 1, phase: 0.0, keep: 0.0, keep_to: 0.0 };
        let Some(mix) = mixes.get(index) else { return mixer };
        let progress = (1.0 - mix.fade_left as f32 * mix.fade_rate).max(0.0);
        // A weight shrinks with each fade that is interrupted, and must reach zero before it goes subnormal.
        let now = |from: f32, to: f32| range::flushed((from * (1.0 - progress) + to * progress).into()) as f32;
        for (level, layer) in mixes.items(index).enumerate() {
            let from = now(layer.from, layer.to);
            mixer.layers[level] = Layer { from, motion_from: now(layer.motion_from, layer.to), ..layer };
            mixer.len = level + 1;
        }
        mixer.phase = mix.phase;
        mixer.keep = now(mix.keep_from, mix.keep_to);
        mixer
    }

    pub(crate) fn read(bank: &'a Bank, block: &Block<'_>, index: usize) -> Self {
        Self::new(bank, block.columns.clip[index], block.columns.clock[index], &block.features.mix, index)
    }

    pub(crate) fn layers(&self) -> &[Layer] {
        &self.layers[..self.len]
    }

    fn view(&self, layer: &Layer) -> ClipView<'a> {
        self.bank.view(ClipId(layer.clip))
    }

    /// Lets go of every layer: each will fade out unless it is wanted again.
    fn release(&mut self) {
        self.layers[..self.len].iter_mut().for_each(|layer| layer.to = 0.0);
        self.wanted = 0;
    }

    /// Wants the layer at `index`, or a new one.
    fn want(&mut self, index: Option<usize>, new: Layer, weight: f32) {
        let index = index.unwrap_or_else(|| {
            self.layers[self.len] = new;
            self.len += 1;
            self.len - 1
        });
        self.layers[index].to = weight;
        self.layers[self.wanted..=index].rotate_right(1);
        self.wanted += 1;
    }

    /// Wants one clip alone, from `clock`.
    pub(crate) fn play(&mut self, clip: ClipId, clock: f64) {
        self.release();
        self.want(None, Layer::free(clip, clock), 1.0);
    }

    /// Wants new layers, heaviest first, with the `phase` of those that are synced. The old ones keep their own pace.
    pub(crate) fn replace(&mut self, layers: &[Layer], phase: f64) {
        self.release();
        self.unsync();
        layers.iter().for_each(|&layer| self.want(None, layer, layer.to));
        self.phase = phase;
    }

    /// Wants a blend of different clips, heaviest first. A clip that is already playing keeps its time.
    pub(crate) fn blend(&mut self, clips: &[Wanted], sync: bool, keep_speed: bool) {
        self.release();
        self.keep_to = f32::from(u8::from(keep_speed));
        let by_footfalls = clips.iter().all(|wanted| self.bank.view(wanted.clip).has_footfalls());
        let is_wanted = |layer: &Layer| clips.iter().any(|wanted| wanted.clip.0 == layer.clip);
        let anchor = self.heaviest(is_wanted).or_else(|| self.heaviest(|_| true)).unwrap_or(0);
        let ordinal = if sync { self.sync_on(anchor, clips[0].clip, by_footfalls) } else { self.unsync() };
        for &Wanted { clip, weight, rate } in clips {
            let view = self.bank.view(clip);
            let reusable = |layer: &Layer| match sync {
                true => layer.stride != Layer::FREE && (layer.rate < 0.0) == (rate < 0.0),
                false => layer.pace == 1.0,
            };
            let reused = self.heaviest(|layer| layer.clip == clip.0 && reusable(layer));
            let new = match self.heaviest(|layer| layer.clip == clip.0) {
                _ if sync => {
                    aligned(view, by_footfalls, ordinal, Layer { rate, ..Layer::default() }.directed(self.phase))
                }
                Some(playing) => Layer::free(clip, self.layers[playing].clock),
                None if rate < 0.0 && view.track().once() => Layer::free(clip, view.track().length()),
                None => Layer::free(clip, view.start()),
            };
            self.want(reused, new, weight);
            self.layers[self.wanted - 1].rate = rate;
        }
    }

    /// The heaviest layer that passes `test` and is not yet wanted.
    fn heaviest(&self, test: impl Fn(&Layer) -> bool) -> Option<usize> {
        let passing = (self.wanted..self.len).filter(|&index| test(&self.layers[index]));
        passing.rev().max_by(|&a, &b| self.layers[a].from.total_cmp(&self.layers[b].from))
    }

    /// Takes the shared phase from the layer at `anchor`, and gives the number of its stride.
    fn sync_on(&mut self, anchor: usize, first_wanted: ClipId, by_footfalls: bool) -> usize {
        let layer = self.layers[anchor];
        if let Some(stride) = self.bank.tables().strides.get(layer.stride as usize)
            && (stride.count > 1) == by_footfalls
        {
            return stride.ordinal as usize;
        }
        self.unsync();
        let mut view = self.view(&layer);
        let mut clock = layer.clock;
        let can_join = !by_footfalls || view.has_footfalls();
        if !can_join {
            clock /= view.track().length();
            view = self.bank.view(first_wanted);
            clock *= view.track().length();
        }
        let (ordinal, phase) = stride_at(view, by_footfalls, clock);
        self.phase = layer.shared_phase(phase);
        // A one-shot at its end would jump to its start, so it fades out instead.
        if can_join
            && self.layers[anchor].pace == 1.0
            && layer.rate.abs() >= Layer::SLOWEST_SYNCED
            && clock < view.track().length()
        {
            let stride = view.strides(by_footfalls)[ordinal];
            self.layers[anchor].stride = stride.first + stride.ordinal;
            self.layers[anchor].clock = clock % view.track().length();
        }
        ordinal
    }

    /// How fast a layer plays for being synced, if it is.
    fn pace(&self, layer: &Layer) -> Option<f32> {
        let strides = self.bank.tables().strides;
        let seconds = |layer: &Layer| {
            strides.get(layer.stride as usize).map(|stride| stride.seconds.max(1e-9) / layer.rate.abs())
        };
        let synced = || self.layers().iter().filter_map(|layer| Some((layer.from + 1e-9, seconds(layer)?)));
        let own = seconds(layer)?;
        let weight: f32 = synced().map(|(weight, _)| weight).sum();
        Some(own / (synced().map(|(weight, seconds)| weight * seconds).sum::<f32>() / weight))
    }

    /// What a layer's speed is, over the agent's rate.
    pub(crate) fn layer_rate(&self, layer: &Layer) -> f32 {
        self.pace(layer).unwrap_or(layer.pace) * layer.rate
    }

    /// How fast the lead plays for being synced, if it is.
    pub(crate) fn synced_pace(&self) -> Option<f32> {
        self.pace(&self.layers[0])
    }

    /// Frees the synced layers, each at the pace that it has now. There is then no stride, which counts as the first.
    fn unsync(&mut self) -> usize {
        let paces: [_; ROOM] = std::array::from_fn(|index| self.pace(self.layers().get(index)?));
        for (layer, pace) in self.layers.iter_mut().zip(paces) {
            if let Some(pace) = pace {
                layer.stride = Layer::FREE;
                layer.pace = pace;
            }
        }
        self.phase = 0.0;
        0
    }

    /// Multiplies the speed of all that is playing. A blend then starts its clips anew, beside these.
    pub(crate) fn pace_all(&mut self, factor: f32) {
        if factor != 1.0 {
            self.unsync();
            self.layers[..self.len].iter_mut().for_each(|layer| layer.pace *= factor);
        }
    }

    /// Multiplies the speed of the free layers that are on their way out.
    pub(crate) fn pace_outgoing(&mut self, factor: f32) {
        self.layers[self.wanted..self.len]
            .iter_mut()
            .for_each(|layer| layer.pace = (layer.pace * factor).clamp(-1e4, 1e4));
    }

    /// Drops the layers that would not be seen and, if there are still too many, the lightest. Says whether one that
    /// had weight was dropped, which is a jump for the caller to smooth over.
    fn prune(&mut self, fade: Fade) -> bool {
        let mut dropped = false;
        self.layers[self.wanted..self.len]
            .sort_unstable_by(|a, b| (b.from + b.motion_from).total_cmp(&(a.from + a.motion_from)));
        while self.len > self.wanted {
            let last = &self.layers[self.len - 1];
            let seen = !fade.is_instant() && last.from + last.motion_from > 0.0;
            if seen && self.len <= MAX_LAYERS {
                break;
            }
            dropped |= seen;
            self.len -= 1;
        }
        let pose: f32 = self.layers().iter().map(|layer| layer.from).sum();
        let motion: f32 = self.layers().iter().map(|layer| layer.motion_from).sum();
        for layer in &mut self.layers[..self.len] {
            layer.from = if fade.is_instant() || pose <= 0.0 { layer.to } else { layer.from / pose };
            let at_once = fade.is_instant() || fade.drop_outgoing || motion <= 0.0;
            layer.motion_from = if at_once { layer.to } else { layer.motion_from / motion };
        }
        dropped
    }

    /// Starts the fade to what is wanted. Says whether a layer had to be dropped to make room.
    pub(crate) fn write(&mut self, block: &mut Block<'_>, index: usize, fade: Fade) -> bool {
        let dropped = self.prune(fade);
        // The lead plays at the agent's own rate.
        self.layers[0].pace = 1.0;
        let lead = self.layers[0];
        block.columns.clip[index] = lead.clip;
        block.columns.clock[index] = lead.clock;
        block.status.sampled.set(index, false);
        if self.len == 1 && lead.is_plain() {
            block.features.mix.remove(index);
            return dropped;
        }
        let is_instant = fade.is_instant();
        let mix = Mix {
            fade_left: if is_instant { 0.0 } else { fade.seconds },
            phase: self.phase,
            fade_rate: if is_instant { 0.0 } else { (1.0 / fade.seconds) as f32 },
            keep_from: if is_instant || fade.drop_outgoing { self.keep_to } else { self.keep },
            keep_to: self.keep_to,
            staying: self.wanted as i32 - 1,
        };
        block.features.mix.insert(index, mix);
        block.features.mix.set_items(index, self.layers());
        dropped
    }

    /// Sets the lead's clock, and brings the layers that are synced with it along.
    pub(crate) fn seek(bank: &Bank, block: &mut Block<'_>, index: usize, clock: f64) {
        let view = bank.view(ClipId(block.columns.clip[index]));
        let lead = block.features.mix.items(index).next();
        let Some(stride) = lead.and_then(|lead| bank.tables().strides.get(lead.stride as usize)) else {
            return set_lead(block, index, view.id().0, clock);
        };
        let by_footfalls = stride.count > 1;
        let (ordinal, phase) = stride_at(view, by_footfalls, clock);
        let phase = lead.unwrap_or_default().shared_phase(phase);
        block.features.mix.update(index, |mix| mix.phase = phase);
        block.features.mix.update_items(index, MAX_LAYERS, |_, layer| {
            if layer.stride != Layer::FREE {
                let view = bank.view(ClipId(layer.clip));
                let moved = aligned(view, by_footfalls && view.has_footfalls(), ordinal, layer.directed(phase));
                *layer = Layer { clock: moved.clock, stride: moved.stride, ..*layer };
            }
        });
        set_lead(block, index, view.id().0, clock % view.track().length());
    }
}

/// The number of the stride that a clock is in, and how far through it.
pub(crate) fn stride_at(clip: ClipView<'_>, by_footfalls: bool, clock: f64) -> (usize, f64) {
    let strides = clip.strides(by_footfalls);
    let length = clip.track().length();
    let clock = clock % length + if clock % length < strides[0].start { length } else { 0.0 };
    let ordinal = strides.partition_point(|stride| stride.start <= clock).max(1) - 1;
    (ordinal, ((clock - strides[ordinal].start) / strides[ordinal].length).min(LAST_PHASE))
}

/// A new synced layer, at `phase` through a stride of the same foot as number `ordinal`.
pub(crate) fn aligned(clip: ClipView<'_>, by_footfalls: bool, ordinal: usize, phase: f64) -> Layer {
    let strides = clip.strides(by_footfalls);
    let stride = strides[ordinal % strides.len()];
    let clock = (stride.start + phase * stride.length) % clip.track().length();
    Layer { stride: stride.first + stride.ordinal, ..Layer::free(clip.id(), clock) }
}
