//! Giving a running crowd a new bank.

use std::sync::Arc;

use super::Crowd;
use crate::bank::{Bank, ClipId, Match, Matching, Stride};
use crate::error::{Error, Result};
use crate::feature::{
    ApproachRow, Layer, MAX_LAYERS, Mix, MontageRow, Queue, SteerRow, StoppedMontage, WarpRow, aligned, stride_at,
};
use crate::locomotion::Gaits;
use crate::store::Heading;

impl Crowd {
    /// Changes the bank, for one with clips added, changed, reordered or dropped. Clips are matched by name.
    ///
    /// Agents keep their ids, and go on with what they were doing, each clip at the same share of its length. From here
    /// on every [`ClipId`] is the new bank's, and snapshots of the old bank are refused. The last step's events, which
    /// name the old bank's clips, are cleared.
    ///
    /// ```
    /// use rootstep::{Bank, ClipSettings, Crowd, RootTrack, Spawn};
    ///
    /// let walk = |speed| RootTrack::from_velocity([0.0, 0.0, speed], 1.0)?.bake("walk", &ClipSettings::new());
    /// let mut crowd = Crowd::new(Bank::new(&[walk(1.0)?])?);
    /// let id = crowd.spawn([Spawn::new(crowd.bank().find("walk")?)])?[0];
    /// crowd.step(0.5)?;
    /// crowd.set_bank(Bank::new(&[walk(2.0)?])?)?;
    /// crowd.step(0.5)?;
    /// assert!((crowd.agent(id)?.position()[2] - 1.5).abs() < 1e-6);
    /// # Ok::<(), rootstep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the new bank lacks a clip that an agent or the [`Locomotion`](crate::Locomotion) uses, if a one-shot whose end
    /// an agent counts on now loops, or if steered agents would have no gait. Nothing has then changed.
    pub fn set_bank(&mut self, bank: Bank) -> Result<()> {
        let old_bank = self.bank.clone();
        let matching = Matching::new(&old_bank, &bank);
        for row in 0..self.len() {
            let number = self.store.columns.number[row];
            ClipState::of(self, row).carry_over(&matching).map_err(|error| error.at(format_args!("agent {number}")))?;
        }
        let gaits = self.gaits_for(&matching).map_err(|error| error.at("locomotion"))?;

        for row in 0..self.len() {
            // This has succeeded once, and doing it twice saves holding a second copy of the crowd.
            let mut state = ClipState::of(self, row);
            state.carry_over(&matching)?;
            state.write(self, row);
        }
        self.set_gaits(gaits, &matching);
        self.events.clear();
        // What the last step kept for the next was worked out from the old keys.
        self.store.statuses.fill(Default::default());
        self.bank = bank;
        Ok(())
    }

    /// The gaits in the new bank. Those that nobody has asked for are left until they are needed.
    fn gaits_for(&self, matching: &Matching<'_>) -> Result<Option<Gaits>> {
        let is_steering = self.store.features.iter().any(|tables| tables.steer.used().is_some());
        match &self.gaits {
            Some(gaits) if is_steering || !gaits.has_default_settings() => gaits.for_new_bank(matching).map(Some),
            // Agents from a snapshot may be steered in a bank that has no gaits.
            None if is_steering => Ok(Gaits::new(matching.new, &Default::default()).ok()),
            _ => Ok(None),
        }
    }

    /// Puts in new gaits. An agent whose own is no longer among them chooses again in the next step.
    fn set_gaits(&mut self, gaits: Option<Gaits>, matching: &Matching<'_>) {
        let rows = self.gaits.as_ref().zip(gaits.as_ref()).map(|(old, new)| old.rows_in(new, matching));
        let new_row = |old: i32| *rows.as_ref()?.get(old as usize)?;
        for tables in &mut self.store.features {
            for index in tables.steer.mask().indices() {
                tables.steer.update(index, |row| row.gait = new_row(row.gait).unwrap_or(SteerRow::default().gait));
            }
        }
        self.gaits = gaits.map(Arc::new);
    }
}

/// All of one agent's state that names a clip, or counts in a clip's keys.
struct ClipState {
    mix: Option<Mix>,
    /// The lead first. An agent with no mix has that alone.
    layers: [Layer; MAX_LAYERS],
    layer_count: usize,
    montage: Option<MontageRow>,
    stopped: Option<StoppedMontage>,
    queue: Option<Queue>,
    warp: Option<WarpRow>,
    approach: Option<ApproachRow>,
}

impl ClipState {
    fn of(crowd: &Crowd, row: usize) -> Self {
        let (tables, index) = crowd.store.features_of(row);
        let mut layers = [Layer::alone(crowd.store.columns.clip[row], crowd.store.columns.clock[row]); MAX_LAYERS];
        layers.iter_mut().zip(tables.mix.items(index)).for_each(|(to, from)| *to = from);
        Self {
            mix: tables.mix.get(index),
            layers,
            layer_count: tables.mix.item_count(index).max(1),
            montage: tables.montage.get(index),
            stopped: tables.stopped.get(index),
            queue: tables.queue.get(index),
            warp: tables.warp.get(index),
            approach: tables.approach.get(index),
        }
    }

    /// Writes only rows that the agent has already, and so needs no memory.
    fn write(&self, crowd: &mut Crowd, row: usize) {
        crowd.store.columns.clip[row] = self.layers[0].clip;
        crowd.store.columns.clock[row] = self.layers[0].clock;
        let (tables, index) = crowd.store.features_of_mut(row);
        tables.mix.set(index, self.mix);
        tables.mix.update_items(index, MAX_LAYERS, |level, layer| *layer = self.layers[level]);
        tables.montage.set(index, self.montage);
        tables.stopped.set(index, self.stopped);
        tables.queue.set(index, self.queue);
        tables.warp.set(index, self.warp);
        tables.approach.set(index, self.approach);
        // Clips that were only fading out of its joints need not be in the new bank.
        tables.outgoing.remove(index);
    }

    /// Restates it in the new bank's clips.
    fn carry_over(&mut self, matching: &Matching<'_>) -> Result<()> {
        let lead = matching.require(ClipId(self.layers[0].clip))?;
        if let Some(queue) = &mut self.queue {
            require_end(lead, "a clip is queued to follow it")?;
            queue.clip = matching.require(ClipId(queue.clip))?.new.id().0;
        }
        if let Some(row) = &mut self.warp {
            *row = match self.montage.filter(|montage| montage.is_gesture == 0) {
                Some(montage) => warp(*row, matching.require(ClipId(montage.clip))?, montage.clock),
                None => warp(*row, require_end(lead, "it is being warped")?, self.layers[0].clock),
            };
        }
        if let Some(row) = &mut self.montage {
            let new = montage(*row, matching.require(ClipId(row.clip))?);
            // The clip that is being warped must go on moving the agent.
            *row = if self.warp.is_some() { MontageRow { is_gesture: row.is_gesture, ..new } } else { new };
        }
        if let Some(row) = &mut self.stopped {
            *row = stopped_montage(*row, matching.require(ClipId(row.clip))?);
        }
        if let Some(row) = &mut self.approach {
            *row = approach(*row, matching)?;
        }
        let layers = &mut self.layers[..self.layer_count];
        let footing = Footing::of(layers, self.mix.map_or(0.0, |mix| mix.phase), matching)?;
        for layer in layers {
            *layer = footing.layer(*layer, matching)?;
        }
        self.mix = self.mix.map(|mix| Mix { phase: footing.phase, ..mix });
        Ok(())
    }
}

/// Refuses to put a loop in the place of a one-shot whose end is counted on.
fn require_end<'a>(clip: Match<'a>, reason: &str) -> Result<Match<'a>> {
    if clip.old.track().once() && !clip.new.track().once() {
        return Err(Error::argument(format!("{:?} never ends in the new bank, but {reason}", clip.new.name()))
            .with_help("bake it with playback \"once\", or change the bank when it has been played"));
    }
    Ok(clip)
}

fn montage(row: MontageRow, clip: Match<'_>) -> MontageRow {
    // A warp makes even a clip with no root motion move the agent.
    let was_warped = row.is_gesture == 0 && !clip.old.has_root_motion();
    MontageRow {
        clip: clip.new.id().0,
        length: clip.new.span(),
        clock: montage_clock(row.clock, clip),
        speed: montage_speed(row.speed, clip),
        fade_in: clip.keys(row.fade_in.into()) as f32,
        fade_out: clip.keys(row.fade_out.into()) as f32,
        is_gesture: (!clip.new.has_root_motion() && !was_warped).into(),
    }
}

fn stopped_montage(row: StoppedMontage, clip: Match<'_>) -> StoppedMontage {
    StoppedMontage {
        clip: clip.new.id().0,
        length: clip.new.span(),
        clock: montage_clock(row.clock, clip),
        speed: montage_speed(row.speed, clip),
        ..row
    }
}

/// A still pose is at its end from the start.
fn montage_clock(clock: f64, clip: Match<'_>) -> f64 {
    clip.keys(clock).max(clip.new.start())
}

/// The keys a second that keep a montage's rate.
fn montage_speed(speed: f64, clip: Match<'_>) -> f64 {
    let old = clip.old.track().keys_per_second;
    let new = clip.new.track().keys_per_second;
    if old > 0.0 { speed * (new / old) } else { new }
}

/// A warp of a clip that has reached `clock`.
fn warp(row: WarpRow, clip: Match<'_>, clock: f64) -> WarpRow {
    // The clip's own frame turns, so that the rest of the new path leaves the agent as the rest of the old one did.
    let old_yaw = clip.old.travel(0.0, clock).yaw;
    let new_yaw = clip.new.travel(0.0, clip.keys(clock)).yaw;
    let turn = if row.flags & WarpRow::BEGUN == 0 { 0 } else { Heading::from_radians(old_yaw - new_yaw).0 };
    let keys = |keys: f64| clip.keys(keys).min(clip.new.track().length());
    WarpRow { from: keys(row.from), to: keys(row.to), frame: row.frame.wrapping_add(turn), ..row }
}

fn approach(row: ApproachRow, matching: &Matching<'_>) -> Result<ApproachRow> {
    let entry = |clip| require_end(matching.require(ClipId(clip))?, "an approach is to end with it");
    let left = entry(row.left)?.new;
    let right = entry(row.right)?.new;
    Ok(ApproachRow {
        left: left.id().0,
        right: right.id().0,
        left_reach: left.reach() as f32,
        right_reach: right.reach() as f32,
        ..row
    })
}

/// How an agent's synced layers keep in step in the new bank.
struct Footing {
    phase: f64,
    /// One of them has no footfalls any more, so all go over to keeping step by whole cycles.
    has_lost_footfalls: bool,
}

impl Footing {
    fn of(layers: &[Layer], phase: f64, matching: &Matching<'_>) -> Result<Self> {
        let mut footing = Self { phase, has_lost_footfalls: false };
        let synced = layers.iter().filter_map(|layer| Some((layer, old_stride(layer, matching)?)));
        for (layer, stride) in synced.clone() {
            footing.has_lost_footfalls |=
                stride.count > 1 && !matching.require(ClipId(layer.clip))?.new.has_footfalls();
        }
        if let Some((first, _)) = synced.clone().next().filter(|_| footing.has_lost_footfalls) {
            let clip = matching.require(ClipId(first.clip))?;
            footing.phase = first.shared_phase(stride_at(clip.new, false, clip.clock(first.clock)).1);
        }
        Ok(footing)
    }

    fn layer(&self, layer: Layer, matching: &Matching<'_>) -> Result<Layer> {
        let clip = matching.require(ClipId(layer.clip))?;
        let Some(old) = old_stride(&layer, matching) else {
            return Ok(Layer { clip: clip.new.id().0, clock: clip.clock(layer.clock), ..layer });
        };
        let by_footfalls = old.count > 1 && !self.has_lost_footfalls;
        let moved = aligned(clip.new, by_footfalls, old.ordinal as usize, layer.directed(self.phase));
        let new = &matching.new.tables().strides[moved.stride as usize];
        // Working the clock out again from the phase would round it anew.
        let is_same = old.start == new.start && old.length == new.length && old.cycle == new.cycle;
        let clock = if is_same && !self.has_lost_footfalls { layer.clock } else { moved.clock };
        Ok(Layer { clip: moved.clip, stride: moved.stride, clock, ..layer })
    }
}

/// The stride that a layer is in, if it is synced.
fn old_stride<'a>(layer: &Layer, matching: &Matching<'a>) -> Option<&'a Stride> {
    matching.old.tables().strides.get(layer.stride as usize)
}
