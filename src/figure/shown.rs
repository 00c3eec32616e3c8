//! What one agent shows, gathered from its block's tables: its clips, where it stands, and its contacts.

use crate::bank::{Bank, ClipId};
use crate::error::{Error, Result};
use crate::feature::{
    AgentSettings, FeatureTables, Inertia, LimbTarget, MAX_LAYERS, Mixer, OutgoingClip, Plane, PlantedFoot,
};
use crate::range;
use crate::skeleton::Figure;

/// A mix, the one that it was inertialized from, a stopped montage and a montage.
pub(super) const MAX_CLIPS: usize = 2 * MAX_LAYERS + 2;

/// What an agent has in the columns that every agent has.
#[derive(Clone, Copy, Default)]
pub(crate) struct Stand {
    pub clip: i32,
    pub clock: f64,
    /// Those of its visible root.
    pub position: [f64; 3],
    pub heading: i32,
    /// Its own height, with no visual offset.
    pub floor: f64,
}

impl Stand {
    /// Adds the visual offset of an agent that is not a follower.
    #[inline]
    pub(crate) fn with_offset(mut self, tables: &FeatureTables, index: usize) -> Self {
        if let Some(offset) = tables.offset.get(index) {
            self.position[0] += f64::from(offset.x);
            self.position[2] += f64::from(offset.z);
            self.heading = self.heading.wrapping_add(offset.yaw);
        }
        self.position[1] += tables.height.get(index).map_or(0.0, |height| height.y.into());
        self
    }
}

/// One clip of an agent's pose.
#[derive(Clone, Copy, Default)]
pub(super) struct ShownClip {
    pub clock: f64,
    pub clip: i32,
    /// Its share of the joints.
    pub weight: f32,
    /// Its share of the root's mix; or, for a montage, how much it shows over that. The other is zero.
    pub mix_weight: f32,
    pub overlay_weight: f32,
}

#[derive(Default)]
pub(crate) struct Shown {
    pub(super) stand: Stand,
    /// The lead first. Only the first `count` mean anything.
    pub(super) clips: [ShownClip; MAX_CLIPS],
    pub(super) count: usize,
    pub(super) settings: AgentSettings,
    pub(super) inertia: Option<Inertia>,
    /// Only a walker that follows no one stands on its feet.
    pub(super) feet: Option<[PlantedFoot; 2]>,
    pub(super) ground: Option<Plane>,
    pub(super) targets: Option<[LimbTarget; 4]>,
}

impl Shown {
    #[inline]
    pub(crate) fn read(&mut self, bank: &Bank, tables: &FeatureTables, index: usize, stand: Stand) {
        self.stand = stand;
        self.settings = tables.settings.get(index).unwrap_or_default();
        self.inertia = tables.inertia.get(index);
        self.ground = tables.ground.get(index);
        let walks =
            || self.settings.modes & AgentSettings::FLYING == 0 && !tables.fall.has(index) && !tables.link.has(index);
        self.feet = tables.feet(index).filter(|_| walks());
        self.targets = tables.reach.has(index).then(|| {
            let mut limbs = tables.reach.items(index);
            std::array::from_fn(|_| limbs.next().unwrap_or_default())
        });
        self.read_clips(bank, tables, index);
    }

    #[inline]
    fn read_clips(&mut self, bank: &Bank, tables: &FeatureTables, index: usize) {
        let Stand { clip, clock, .. } = self.stand;
        self.count = 0;
        if tables.mix.has(index) {
            for layer in Mixer::new(bank, clip, clock, &tables.mix, index).layers() {
                let mixed = ShownClip { clock: layer.clock, clip: layer.clip, ..ShownClip::default() };
                self.push(ShownClip { weight: layer.from, mix_weight: layer.from, ..mixed });
            }
        } else {
            self.push(ShownClip { clock, clip, weight: 1.0, mix_weight: 1.0, overlay_weight: 0.0 });
        }
        if let Some(outgoing) = tables.outgoing.get(index).filter(|_| tables.outgoing.item_count(index) > 0) {
            let weight = outgoing.weight();
            self.make_way(weight);
            for left in tables.outgoing.items(index) {
                let clock = played_on(bank, &left, outgoing.age);
                self.push(ShownClip { clock, clip: left.clip, weight: weight * left.share, ..ShownClip::default() });
            }
        }
        let stopped = tables.stopped.get(index).map(|stopped| (stopped.clip, stopped.clock, stopped.weight as f32));
        let montage = tables.montage.get(index).map(|montage| (montage.clip, montage.clock, montage.weight()));
        for (clip, clock, weight) in stopped.into_iter().chain(montage) {
            self.make_way(weight);
            self.push(ShownClip { clock, clip, weight, mix_weight: 0.0, overlay_weight: weight });
        }
    }

    #[inline]
    fn push(&mut self, clip: ShownClip) {
        self.clips[self.count] = clip;
        self.count += 1;
    }

    /// Takes a share of the joints from the clips so far.
    fn make_way(&mut self, share: f32) {
        for clip in &mut self.clips[..self.count] {
            clip.weight = range::flushed((clip.weight * (1.0 - share)).into()) as f32;
        }
    }

    /// Its clip at a level, or past its last the lead again with no weight.
    #[inline(always)]
    pub(super) fn clip(&self, level: usize) -> ShownClip {
        let lead = ShownClip { clock: self.stand.clock, clip: self.stand.clip, ..ShownClip::default() };
        if level < self.count { self.clips[level] } else { lead }
    }

    /// The figure that all its clips share.
    pub(crate) fn figure<'a>(&self, bank: &'a Bank) -> Option<&'a Figure> {
        let figure = bank.view(ClipId(self.stand.clip)).figure()?;
        self.stranger(bank, figure).is_none().then_some(figure)
    }

    /// The first of its clips that is not of `figure`.
    fn stranger(&self, bank: &Bank, figure: &Figure) -> Option<ClipId> {
        let is_stranger = |&clip: &ClipId| bank.view(clip).figure().is_none_or(|own| !std::ptr::eq(own, figure));
        self.clips[..self.count].iter().map(|shown| ClipId(shown.clip)).find(is_stranger)
    }

    /// The same, or else why there is none.
    pub(crate) fn require_figure<'a>(&self, bank: &'a Bank) -> Result<&'a Figure> {
        let lead = bank.view(ClipId(self.stand.clip));
        let figure = lead.require_figure()?;
        let Some(stranger) = self.stranger(bank, figure).map(|clip| bank.view(clip)) else { return Ok(figure) };
        let other = stranger.require_figure()?;
        let lacks = |one: &'a Figure, other: &Figure| one.names.iter().find(|name| !other.names.contains(name));
        let difference = match lacks(figure, other).or(lacks(other, figure)) {
            Some(joint) => format!("only one has the joint {joint:?}"),
            None => "their joints have other parents".to_owned(),
        };
        let names = format!("{:?} and {:?}", lead.name(), stranger.name());
        Err(Error::argument(format!("it mixes {names}, which are clips of different figures: {difference}"))
            .with_help("retarget them to one skeleton, or switch between them with no fade"))
    }
}

/// The clock that an outgoing clip has reached.
fn played_on(bank: &Bank, left: &OutgoingClip, seconds: f64) -> f64 {
    let clip = bank.view(ClipId(left.clip));
    let clock = left.clock + left.speed * seconds;
    match left.stops {
        0 if !clip.track().once() => clock.rem_euclid(clip.track().length()),
        _ => clock.clamp(0.0, clip.span().into()),
    }
}

/// The heaviest of the clips that an agent shows under its montage or, `with_montage`, in all. Their shares add up to 1.
pub(crate) fn outgoing_clips(
    bank: &Bank,
    tables: &FeatureTables,
    index: usize,
    mixer: &Mixer<'_>,
    rate: f64,
    with_montage: bool,
) -> Vec<OutgoingClip> {
    let playing = mixer.layers().iter().map(|layer| {
        let speed = rate * f64::from(mixer.layer_rate(layer)) * bank.view(ClipId(layer.clip)).track().keys_per_second;
        OutgoingClip { clock: layer.clock, speed, clip: layer.clip, share: layer.from, stops: 0 }
    });
    let mut clips: Vec<OutgoingClip> = playing.collect();
    let mut cover = |weight: f32, over: &mut dyn Iterator<Item = OutgoingClip>| {
        clips.iter_mut().for_each(|clip| clip.share *= 1.0 - weight);
        clips.extend(over.map(|clip| OutgoingClip { share: clip.share * weight, ..clip }));
    };
    if let Some(earlier) = tables.outgoing.get(index) {
        let now = |left| OutgoingClip { clock: played_on(bank, &left, earlier.age), ..left };
        cover(earlier.weight(), &mut tables.outgoing.items(index).map(now));
    }
    if let Some(montage) = tables.montage.get(index).filter(|_| with_montage) {
        let clip =
            OutgoingClip { clock: montage.clock, speed: montage.speed, clip: montage.clip, share: 1.0, stops: 1 };
        cover(montage.weight(), &mut std::iter::once(clip));
    }
    clips.retain(|clip| clip.share > 1e-6);
    clips.sort_by(|a, b| b.share.total_cmp(&a.share));
    clips.truncate(MAX_LAYERS);
    let total: f32 = clips.iter().map(|clip| clip.share).sum();
    clips.iter().map(|clip| OutgoingClip { share: clip.share / total, ..*clip }).collect()
}
