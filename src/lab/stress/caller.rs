//! Random commands.

use super::order::{Keys, Named, Order, keys};
use super::stage::HALF_WIDTH;
use crate::lab::random::Random;
use crate::{Agent, Apply, ClipId, ClipView, Crowd, Extraction, Movement, OffsetMode};

/// Makes up commands for a crowd as it stands.
pub(super) struct Caller<'a> {
    pub random: &'a mut Random,
    pub crowd: &'a Crowd,
    /// Where the crowd gathers, and how many agents it started with.
    pub middle: [f64; 2],
    pub size: usize,
    /// Only one row in this many is given commands.
    pub spacing: usize,
}

pub(super) type Kind = for<'a, 'b> fn(&'b mut Caller<'a>) -> Order;

pub(super) const KINDS: &[Kind] = &[
    |caller| caller.churn(),
    |caller| caller.each("set", |caller, _| keys().with("rate", caller.rate())),
    |caller| caller.each("set", |caller, _| caller.settings()),
    |caller| caller.each("set", |caller, _| caller.body()),
    |caller| caller.each("play", |caller, _| caller.play()),
    |caller| caller.each("blend", |caller, row| caller.blend(row, false)),
    |caller| caller.each("montage", |caller, _| caller.montage()),
    |caller| caller.each("offset", |caller, _| caller.offset()),
    |caller| caller.each("seek", Caller::lead_time),
    |caller| caller.each("advance", Caller::lead_time),
    |caller| caller.each("move", |caller, _| caller.push()),
    |caller| caller.each("teleport", |caller, _| caller.placed()),
    |caller| caller.warp(),
    |caller| caller.attach(),
    |caller| caller.steer(),
    |caller| caller.approach(),
];

impl<'a> Caller<'a> {
    /// The rows of some of the agents that pass `test`, in any order.
    pub(super) fn some(&mut self, test: impl Fn(&Agent<'a>) -> bool) -> Vec<usize> {
        let mut rows = self.rows(test);
        let count = (self.random.magnitude(1.0, 2.0 + rows.len() as f64) as usize).min(rows.len());
        for index in 0..count {
            let other = index + self.random.below(rows.len() - index);
            rows.swap(index, other);
        }
        rows.truncate(count);
        rows
    }

    pub(super) fn rows(&self, test: impl Fn(&Agent<'a>) -> bool) -> Vec<usize> {
        (0..self.crowd.len()).step_by(self.spacing).filter(|&row| test(&self.crowd.at(row))).collect()
    }

    pub(super) fn named(&self, rows: &[usize]) -> Vec<Named> {
        rows.iter().map(|&row| Named { number: self.crowd.numbers()[row], row }).collect()
    }

    pub(super) fn each(&mut self, word: &'static str, make: impl Fn(&mut Self, usize) -> Keys) -> Order {
        let rows = self.some(|_| true);
        self.these(word, &rows, make)
    }

    pub(super) fn these(
        &mut self,
        word: &'static str,
        rows: &[usize],
        make: impl Fn(&mut Self, usize) -> Keys,
    ) -> Order {
        let keys = rows.iter().map(|&row| make(self, row)).collect();
        Order { word, agents: self.named(rows), partners: Vec::new(), keys, doubtful: false }
    }

    /// A command that has no keys, for some of the agents that pass `test`.
    pub(super) fn bare(&mut self, word: &'static str, test: impl Fn(&Agent<'a>) -> bool) -> Order {
        let rows = self.some(test);
        self.these(word, &rows, |_, _| keys())
    }

    /// A command that is for no agent that there is.
    pub(super) fn whole(word: &'static str, keys: Vec<Keys>) -> Order {
        Order { word, agents: Vec::new(), partners: Vec::new(), keys, doubtful: false }
    }

    /// Changes `value` now and then.
    pub(super) fn maybe<T>(&mut self, chance: f64, value: T, change: impl FnOnce(T, &mut Self) -> T) -> T {
        if self.random.chance(chance) { change(value, self) } else { value }
    }

    pub(super) fn clip(&mut self) -> ClipView<'a> {
        let bank = self.crowd.bank();
        bank.view(ClipId(self.random.below(bank.clips().len()) as i32))
    }

    /// Often just at an end, a marker or a frame.
    pub(super) fn time(&mut self, clip: ClipView<'_>) -> f64 {
        let any = self.random.between(0.0, clip.duration());
        let marker = clip.markers().last().map_or(0.0, |marker| marker.time);
        self.random.pick(&[0.0, clip.duration(), marker, (any * 60.0).floor() / 60.0, any, any])
    }

    /// For a fade or a half-life.
    pub(super) fn seconds(&mut self) -> f64 {
        let any = self.random.magnitude(1e-3, 5.0);
        self.random.pick(&[0.1, 0.25, 0.5, any, any])
    }

    pub(super) fn rate(&mut self) -> f64 {
        let (near, any) = (self.random.between(0.8, 1.2), self.random.around(3.0));
        let extreme = self.random.pick(&[0.0, 1e-4, 40.0, -90.0]);
        self.random.pick(&[1.0, 1.0, -1.0, near, near, any, any, extreme])
    }

    pub(super) fn degrees(&mut self) -> f64 {
        let any = self.random.around(400.0);
        self.random.pick(&[0.0, 90.0, 180.0, any, any, any])
    }

    pub(super) fn vector(&mut self, size: f64) -> [f64; 3] {
        let height = self.random.pick(&[0.0, 0.0, size]);
        [size, height, size].map(|size| self.random.around(size))
    }

    pub(super) fn near(&mut self, place: [f64; 3], size: f64) -> [f64; 3] {
        let by = self.vector(size);
        [0, 1, 2].map(|axis| (place[axis] + by[axis]).clamp(-1e9, 1e9))
    }

    /// A position and a heading, where the walls and terrain are.
    fn placed(&mut self) -> Keys {
        let [x, y, z] = self.near([self.middle[0], 0.0, self.middle[1]], HALF_WIDTH);
        let [x, z] = if self.random.chance(0.2) { [x.round(), z.round()] } else { [x, z] };
        let ground = self.crowd.world().terrain().map_or(0.0, |terrain| terrain.height(x, z));
        keys().with_list("position", [x, y + ground, z]).with("heading_deg", self.degrees())
    }

    pub(super) fn spawn(&mut self, count: usize) -> Order {
        let spawn = |index: usize| {
            let clip = self.clip();
            // Those that will get no commands play at a usual rate.
            let rate = if index.is_multiple_of(self.spacing) { self.rate() } else { self.random.between(0.8, 1.2) };
            self.placed().with("clip", clip.name()).with("clip_time", self.time(clip)).with("rate", rate)
        };
        Self::whole("spawn", (0..count).map(spawn).collect())
    }

    fn churn(&mut self) -> Order {
        if self.crowd.len() < self.size {
            self.spawn(self.size - self.crowd.len())
        } else {
            self.bare("despawn", |_| true)
        }
    }

    fn settings(&mut self) -> Keys {
        let extractions = [Extraction::Off, Extraction::Ignore, Extraction::MontagesOnly, Extraction::Everything];
        let movements = [Movement::Falling, Movement::Flying, Movement::Walking];
        let speed = self.random.pick(&[0.0, 1.0, 5.0]);
        match self.random.below(8) {
            0 => keys().with("scale", self.random.pick(&[0.0, 0.5, 1.0, 1.7, 10.0])),
            1 => keys().with_list("velocity", self.vector(speed)),
            2 => keys().with("turn_rate_deg", self.random.around(speed).to_degrees()),
            3 => keys().with_word("extraction", self.random.pick(&extractions)),
            4 => keys().with_word("apply", self.random.pick(&[Apply::Controller, Apply::Owner])),
            5 | 6 => keys().with_word("movement", self.random.pick(&movements)),
            _ => keys()
                .with_list("velocity", [0.0; 3])
                .with("turn_rate_deg", 0.0)
                .with_word("extraction", Extraction::Everything)
                .with_word("apply", Apply::Owner),
        }
    }

    fn body(&mut self) -> Keys {
        let body = keys().with("radius", self.random.pick(&[0.0, 1e-5, 0.05, 0.3, 0.3, 0.3, 1.5]));
        self.maybe(0.3, body, |body, this| body.with("step_height", this.random.pick(&[0.0, 0.3, 1.0])))
    }

    fn play(&mut self) -> Keys {
        let clip = self.clip();
        let mut play = keys().with("clip", clip.name()).with("clip_time", self.time(clip));
        if clip.track().once() {
            play = self.maybe(0.6, play, |play, this| play.with("then", this.clip().name()));
        }
        match self.random.below(4) {
            0 => play,
            1 => play.with("inertialize", self.seconds()),
            _ => play.with("fade", self.seconds()).with("drop_outgoing", self.random.chance(0.2)),
        }
    }

    pub(super) fn blend(&mut self, row: usize, has_rates: bool) -> Keys {
        let mut clips = vec![self.maybe(0.5, self.crowd.lead(row), |_, this| this.clip()).name()];
        let mut weights = vec![1.0];
        for _ in 0..self.random.below(4) {
            clips.push(self.clip().name());
            weights.push(self.random.pick(&[0.0, 0.3, 1.0, 2.7]));
        }
        let mut blend = keys().with("keep_speed", self.random.chance(0.4));
        let mut sync = self.random.chance(0.6);
        if has_rates {
            // Only a clip that has weight may have a rate, and only one.
            let mut seen = std::collections::HashSet::new();
            (clips, weights) = clips
                .iter()
                .zip(&weights)
                .filter(|&(&clip, &weight)| weight > 0.0 && seen.insert(clip))
                .map(|(&clip, &weight)| (clip, weight))
                .unzip();
            let rates: Vec<_> = clips.iter().map(|_| self.rate()).collect();
            sync &= rates.iter().all(|rate| rate.abs() >= 1e-3);
            blend = blend.with("rates", rates);
        }
        let blend = blend.with("clips", clips).with("weights", weights).with("sync", sync);
        self.maybe(0.5, blend, |blend, this| blend.with("fade", this.seconds()))
    }

    fn montage(&mut self) -> Keys {
        let montage = keys().with("clip", self.clip().name()).with("rate", self.rate().abs().max(0.5));
        let montage = self.maybe(0.6, montage, |montage, this| montage.with("fade_in", this.seconds()));
        self.maybe(0.6, montage, |montage, this| montage.with("fade_out", this.seconds()))
    }

    fn offset(&mut self) -> Keys {
        use OffsetMode::*;
        let modes = [Accumulate, Interpolate, Release, Hold, LockConsume, LockShrink, Auto];
        let offset = keys().with_word("translation", self.random.pick(&modes));
        let offset = offset.with_word("rotation", self.random.pick(&modes));
        let limit = self.random.pick(&[0.0, 0.4, 2.0, f64::INFINITY]);
        match self.random.below(7) {
            0 => offset.with("half_life", self.seconds()).with("rotation_half_life", self.seconds()),
            1 => offset.with("half_life", 0.0).with("rotation_half_life", 0.0),
            2 => offset.with("max_distance", limit),
            3 => offset.with("max_deg", limit.to_degrees()),
            4 => offset.with("max_speed_ratio", limit),
            _ => offset,
        }
    }

    fn lead_time(&mut self, row: usize) -> Keys {
        keys().with("clip_time", self.time(self.crowd.lead(row)))
    }

    fn push(&mut self) -> Keys {
        let size = self.random.magnitude(0.01, 50.0);
        keys().with_list("by", self.vector(size)).with("turn_deg", self.degrees())
    }

    /// Moves all the agents that have strayed back to where the walls and terrain are.
    pub(super) fn round_up(&mut self) -> Order {
        let [middle_x, middle_z] = self.middle;
        let crowd = self.crowd;
        let strays = (0..crowd.len()).filter(|&row| {
            let [x, y, z] = crowd.at(row).position();
            (x - middle_x).abs().max((z - middle_z).abs()) > 4.0 * HALF_WIDTH || y.abs() > 1e3
        });
        self.these("teleport", &Vec::from_iter(strays), |caller, _| caller.placed())
    }

    /// The host's answer to most of the agents that are under its control: all that they asked for, or some of it.
    pub(super) fn write_back(&mut self) -> Order {
        let crowd = self.crowd;
        let chosen =
            |&row: &usize| self.random.chance(if crowd.at(row).apply() == Apply::Controller { 0.8 } else { 0.01 });
        let rows: Vec<_> = (0..crowd.len()).step_by(self.spacing).filter(chosen).collect();
        self.these("write_back", &rows, |caller, row| {
            let share = caller.random.pick(&[1.0, 1.0, 0.4, 0.0]);
            let old = crowd.at(row).transform();
            let delta = crowd.at(row).delta().unwrap_or_default();
            let position =
                [0, 1, 2].map(|axis| (old.position[axis] + share * delta.translation[axis]).clamp(-1e9, 1e9));
            keys().with_list("position", position).with("heading_deg", (old.heading + share * delta.yaw).to_degrees())
        })
    }

    /// Some of the agents that play a montage, or a one-shot alone.
    pub(super) fn warpable(&mut self) -> Vec<usize> {
        self.some(|agent| {
            let (tables, index) = agent.features();
            let is_alone = !tables.mix.has(index) && !tables.stopped.has(index);
            agent.is_in_montage() || (agent.bank().view(agent.clip()).track().once() && is_alone)
        })
    }

    fn warp(&mut self) -> Order {
        let rows = self.warpable();
        self.these("warp", &rows, |caller, row| caller.warp_near(caller.crowd.at(row).position(), row))
    }

    pub(super) fn warp_near(&mut self, place: [f64; 3], row: usize) -> Keys {
        let mut warp = keys();
        let kind = self.random.below(4);
        if kind != 0 {
            warp = warp.with_list("position", self.near(place, 3.0));
            warp = self.maybe(0.3, warp, |warp, this| warp.with_list("point", this.vector(0.8)));
        }
        if kind != 1 {
            warp = warp.with("heading_deg", self.degrees());
        }
        let [a, b] = [(); 2].map(|()| self.time(self.crowd.bank().view(self.crowd.at(row).clip())));
        if (a - b).abs() > 1e-6 {
            warp = self.maybe(0.6, warp, |warp, _| warp.with_list("window", [a.min(b), a.max(b)]));
        }
        self.maybe(0.3, warp, |warp, this| warp.with("max_stretch", this.random.pick(&[0.0, 0.3, 2.0])))
    }

    /// Steers some agents as `make` says, or else lets some go. It is refused if the bank has no gaits.
    pub(super) fn steer_by(&mut self, make: impl Fn(&mut Self, usize) -> Keys) -> Order {
        if self.random.chance(0.3) {
            return self.bare("stop_steering", Agent::is_steered);
        }
        Order { doubtful: true, ..self.each("steer", make) }
    }

    fn steer(&mut self) -> Order {
        self.steer_by(Self::wish)
    }

    pub(super) fn wish(&mut self, row: usize) -> Keys {
        let speed = self.random.pick(&[0.0, 0.1, 1.0, 1.0, 4.0, 50.0]);
        let position = self.near(self.crowd.at(row).position(), 4.0);
        match self.random.below(3) {
            0 => keys().with_list("velocity", self.vector(speed)),
            1 => keys().with_list("position", position).with("speed", speed),
            _ => keys().with_list("position", position).with_list("velocity", self.vector(speed)),
        }
    }

    /// It is refused for a giant, whose slowest walk is too fast, and for entry clips that will not do.
    fn approach(&mut self) -> Order {
        let bank = self.crowd.bank();
        let [left, right] =
            ["sit_left", "sit_right"].map(|name| if bank.find(name).is_ok() { name } else { self.clip().name() });
        let mut rows = self.some(|_| true);
        rows.truncate(1 + self.size / 16);
        let order = self.these("approach", &rows, |caller, row| {
            let approach = keys().with_list("position", caller.near(caller.crowd.at(row).position(), 3.0));
            let approach = approach.with("left", left).with("right", right);
            caller.maybe(0.5, approach, |approach, this| approach.with("heading_deg", this.degrees()))
        });
        Order { doubtful: true, ..order }
    }

    /// Attaches half of some agents that pass `test` to the other half, with `more` keys, or else lets some go.
    pub(super) fn pair_off(
        &mut self,
        test: impl Fn(&Agent<'a>) -> bool,
        more: impl Fn(&mut Self, Keys) -> Keys,
    ) -> Order {
        if self.random.chance(0.4) {
            return self.bare("detach", |agent| agent.driver().is_some());
        }
        let rows = self.some(test);
        let pairs = rows.len().min(2 + self.size / 4) / 2;
        let order = self.these("attach", &rows[..pairs], |caller, _| {
            let link = keys().with_list("offset", caller.vector(1.5)).with("offset_deg", caller.degrees());
            let link = link.with("sync", caller.random.chance(0.35));
            more(caller, link)
        });
        Order { partners: self.named(&rows[pairs..2 * pairs]), ..order }
    }

    /// It may close a cycle.
    fn attach(&mut self) -> Order {
        let order = self.pair_off(|_| true, |caller, link| link.with("drives_owner", caller.random.chance(0.25)));
        Order { doubtful: true, ..order }
    }
}
