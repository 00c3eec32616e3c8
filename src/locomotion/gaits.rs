//! The table of gaits: what each plays, and the speeds and turns at which an agent keeps it.

use super::Locomotion;
use super::compass::{Gap, Sector, compass};
use super::ladder::{Ladder, Rung};
use super::motion::Motion;
use super::space::Weights;
use crate::bank::{Bank, ClipId};
use crate::error::Result;
use crate::simd::{angle_from_radians, record};
use crate::step::LONGEST_PART;

record! {
    /// What every decision reads of a gait. Speeds are at rate 1 and scale 1.
    struct Gait, GaitLanes {
        /// The lead of what it plays.
        clip: i32,
        per_speed: f32,
        turn_rate: f32,
        bearing: i32,
        /// It is kept while the wanted speed lies between the first two, and the wanted turning between the others:
        /// a turn rate when moving, and an angle when standing.
        low: f32,
        high: f32,
        turn_low: f32,
        turn_high: f32,
        min_rate: f32,
        max_rate: f32,
        kind: i32,
        /// The wanted speed below which its direction is ignored.
        alert: f32,
        /// A one-shot gives way `lead` seconds before it reaches `end`.
        seconds_per_key: f32,
        end: f32,
        lead: f32,
        speed: f32,
    }
}

impl Gait {
    pub(super) const STANDING: i32 = 1;
    pub(super) const START: i32 = 2;
    pub(super) const STOP: i32 = 4;
    /// Fast enough for the stop clip to follow it.
    pub(super) const BRISK: i32 = 8;

    pub(super) fn is(&self, kind: i32) -> bool {
        self.kind & kind != 0
    }

    pub(super) fn rate_for(&self, speed: f32) -> f32 {
        (speed * self.per_speed).clamp(self.min_rate, self.max_rate)
    }
}

record! {
    /// What a decision reads of the sector that a gait belongs to.
    struct SectorRow, SectorLanes {
        bearing: i32,
        /// Rows are loaded four words at a time.
        padding_1: i32,
        padding_2: i32,
        padding_3: i32,
    }
}

/// Where the gaits of a [`Sector`] are in the table.
#[derive(Debug)]
pub(super) struct SectorGaits {
    bearing: i32,
    pub first: usize,
    /// The speed above which each is chosen over the one before.
    borders: Vec<f32>,
}

/// The share of a start or stop clip's speed from which it is used.
pub(super) const BRISK: f32 = 0.6;
/// The slowest that anything walks, in metres a second.
const CRAWL: f64 = 0.15;
/// The angles at which turning on the spot begins and ends.
const PIVOT: [f32; 2] = [2.2, 0.3];
/// The shares of a curved gait's turn rate at which it is taken up and left.
const CURVE: [f32; 2] = [0.7, 0.35];

/// A [`Locomotion`] made ready for one bank.
#[derive(Debug)]
pub(crate) struct Gaits {
    pub(super) bank: Bank,
    pub(super) settings: Locomotion,
    /// The idle, the straight gaits from slowest to fastest, those that turn, start and stop, then the sectors'.
    pub(super) table: Vec<Gait>,
    pub(super) weights: Vec<Weights>,
    /// The speed above which each straight gait is chosen over the one before.
    borders: Vec<f32>,
    /// What turns left and right in place of the idle and of each straight gait.
    turning: Vec<[Option<usize>; 2]>,
    pub(super) start: Option<usize>,
    pub(super) stop: Option<usize>,
    /// The metres that those two cover.
    pub(super) start_distance: f32,
    pub(super) stop_distance: f32,
    /// For agents that have a heading to keep. There is a row for each of the sectors' gaits.
    pub(super) sectors: Vec<SectorGaits>,
    pub(super) sector_rows: Vec<SectorRow>,
    pub(super) gaps: Vec<Gap>,
}

impl Gaits {
    pub(crate) fn new(bank: &Bank, settings: &Locomotion) -> Result<Self> {
        settings.check(bank)?;
        let ladder = Ladder::new(bank, settings)?;
        let distance = |edge: Option<Motion>| edge.and_then(|edge| bank.view(edge.clip).distance_left(0.0).ok());
        let mut gaits = Self {
            bank: bank.clone(),
            settings: settings.clone(),
            table: Vec::new(),
            weights: Vec::new(),
            borders: borders(&ladder.rungs, ladder.idle.is_some(), settings),
            turning: Vec::new(),
            start: None,
            stop: None,
            start_distance: distance(ladder.start).unwrap_or(0.0) as f32,
            stop_distance: distance(ladder.stop).unwrap_or(0.0) as f32,
            sectors: Vec::new(),
            sector_rows: Vec::new(),
            gaps: Vec::new(),
        };
        gaits.add_straight(&ladder);
        for index in 0..gaits.table.len() {
            let sides = [1.0, -1.0].map(|tables| gaits.add_turning(index, tables, &ladder.turning));
            gaits.turning.push(sides);
        }
        gaits.add_edges(&ladder);
        gaits.add_sectors(&ladder);
        Ok(gaits)
    }

    /// The idle or the straight gait for a speed.
    pub(super) fn straight(&self, speed: f32) -> usize {
        self.borders.partition_point(|&border| border < speed)
    }

    /// The loop for a speed and, as [`Gait::turn_low`] means it, a turning.
    pub(super) fn looping(&self, speed: f32, turning: f32) -> usize {
        let index = self.straight(speed);
        let (straight, tables) = (&self.table[index], self.turning[index][usize::from(turning < 0.0)]);
        let fits = |&turned: &usize| (self.table[turned].low..=self.table[turned].high).contains(&speed);
        tables.filter(|_| !(straight.turn_low..=straight.turn_high).contains(&turning)).filter(fits).unwrap_or(index)
    }

    /// The gait that goes nearest to a bearing, unless the speed is too low for any.
    pub(super) fn sideways(&self, speed: f32, bearing: i32) -> Option<usize> {
        let sector = self.sectors.iter().min_by_key(|sector| sector.bearing.wrapping_sub(bearing).unsigned_abs())?;
        Some(sector.first + sector.borders.partition_point(|&border| border < speed).checked_sub(1)?)
    }

    /// Whether some gait goes on every bearing.
    #[cfg(feature = "scenario")]
    pub(crate) fn go_every_way(&self) -> bool {
        self.gaps.is_empty()
    }

    /// The idle or straight gait that is this clip alone.
    pub(super) fn playing(&self, clip: i32) -> Option<&Gait> {
        let straight = self.table.iter().zip(&self.weights).take(self.borders.len() + 1);
        straight.rev().find(|(gait, weights)| gait.clip == clip && weights.all().len() == 1).map(|(gait, _)| gait)
    }

    /// The clip that leads at a steady speed.
    #[cfg(feature = "follow")]
    pub(crate) fn clip_at(&self, speed: f64) -> ClipId {
        ClipId(self.table[self.straight(speed as f32)].clip)
    }

    /// The clip whose feet move at a speed, however slow.
    pub(crate) fn walk_at(&self, speed: f64) -> ClipId {
        let clips = self.weights[self.straight(speed as f32).max(1)].all().iter().map(|&(clip, _)| clip);
        clips.min_by_key(|&clip| clip.0 == self.table[0].clip).unwrap_or(ClipId(self.table[1].clip))
    }

    /// The speed above which an agent sets off, and the fastest that it can go.
    pub(crate) fn speeds(&self) -> [f64; 2] {
        let fastest = &self.table[self.borders.len()];
        [self.borders[0], fastest.speed * fastest.max_rate].map(f64::from)
    }

    fn add(&mut self, rung: Rung, change: impl FnOnce(Gait) -> Gait) -> usize {
        let (speed, [min_rate, max_rate]) = (rung.motion.speed() as f32, self.settings.rates.map(|rate| rate as f32));
        let mut gait = Gait {
            clip: rung.weights.all()[0].0.0,
            per_speed: 1.0 / speed,
            turn_rate: rung.motion.turn_rate as f32,
            bearing: angle_from_radians(rung.motion.bearing()),
            low: -1.0,
            high: f32::MAX,
            turn_low: f32::MIN,
            turn_high: f32::MAX,
            alert: self.borders[0] / 2.0,
            end: f32::MAX,
            ..Gait { min_rate, max_rate, speed, ..Gait::default() }
        };
        if !rung.motion.moves() {
            gait = Gait { per_speed: 0.0, min_rate: 1.0, max_rate: 1.0, ..self.standing(gait) };
        }
        self.table.push(change(gait));
        self.weights.push(rung.weights);
        self.table.len() - 1
    }

    fn standing(&self, gait: Gait) -> Gait {
        Gait { kind: Gait::STANDING, high: self.borders[0], alert: self.borders[0], speed: 0.0, ..gait }
    }

    fn add_straight(&mut self, ladder: &Ladder) {
        match ladder.idle {
            Some(idle) => _ = self.add(Rung::of(&self.bank, idle), |gait| gait),
            None => {
                self.add(ladder.rungs[0], |gait| Gait { min_rate: 0.0, max_rate: 0.0, ..gait });
                self.table[0] = self.standing(self.table[0]);
            }
        }
        self.add_rungs(&ladder.rungs, &self.borders.clone(), ladder.idle.is_some());
    }

    /// Adds gaits that go one way, each chosen above its border.
    fn add_rungs(&mut self, rungs: &[Rung], borders: &[f32], has_idle: bool) {
        let go = borders[0];
        let hysteresis = self.settings.hysteresis as f32;
        for (index, &rung) in rungs.iter().enumerate() {
            let below = borders[index];
            let above = borders.get(index + 1).copied().unwrap_or(f32::MAX);
            self.add(rung, |mut gait| {
                // Hysteresis keeps no gait at a speed that its rates cannot give.
                gait.low = (below - hysteresis).max(below.min(gait.speed * gait.min_rate));
                gait.high = (above + hysteresis).min(above.max(gait.speed * gait.max_rate));
                if index == 0 {
                    gait.low = (go - hysteresis).max(go / 3.0);
                    gait.min_rate = if has_idle { gait.min_rate } else { go * gait.per_speed };
                }
                gait
            });
        }
    }

    fn add_sectors(&mut self, ladder: &Ladder) {
        let (sectors, gaps) = compass(&self.bank, &self.settings, ladder);
        self.gaps = gaps;
        for Sector { bearing, rungs } in sectors {
            let first = self.table.len();
            let bearing = angle_from_radians(bearing);
            let borders = borders(&rungs, ladder.idle.is_some(), &self.settings);
            self.add_rungs(&rungs, &borders, ladder.idle.is_some());
            for gait in &mut self.table[first..] {
                // No turning suits it, so an agent leaves it as soon as it has no heading to keep.
                gait.turn_low = f32::MAX;
                gait.alert = gait.alert.min(gait.low);
                self.sector_rows.push(SectorRow { bearing, ..SectorRow::default() });
            }
            self.sectors.push(SectorGaits { bearing, first, borders });
        }
    }

    /// Adds the clip, if there is one, that turns to `side` in place of a straight gait.
    fn add_turning(&mut self, index: usize, tables: f32, turning: &[Motion]) -> Option<usize> {
        let straight = self.table[index];
        let unlike = |motion: &Motion| match (motion.moves(), straight.is(Gait::STANDING)) {
            (true, false) => libm::log(motion.speed() / f64::from(straight.speed)).abs(),
            (false, true) => 0.0,
            _ => f64::MAX,
        };
        let sided = turning.iter().filter(|motion| motion.turn_rate as f32 * tables > 0.0 && unlike(motion) < 0.2);
        let motion = *sided.min_by(|a, b| unlike(a).total_cmp(&unlike(b)))?;
        let [enter, leave] =
            if motion.moves() { CURVE.map(|share| share * motion.turn_rate.abs() as f32) } else { PIVOT };
        let bound = |gait: Gait, tables: f32, turning: f32| match tables > 0.0 {
            true => Gait { turn_high: turning, ..gait },
            false => Gait { turn_low: turning, ..gait },
        };
        self.table[index] = bound(straight, tables, enter * tables);
        let fastest = self.settings.rates[1] as f32;
        Some(self.add(Rung::of(&self.bank, motion), |gait| {
            let gait = match motion.moves() {
                true => Gait {
                    low: straight.low.max(gait.speed * gait.min_rate),
                    high: straight.high.min(gait.speed * gait.max_rate),
                    ..gait
                },
                false => Gait { min_rate: fastest, max_rate: fastest, ..gait },
            };
            bound(gait, -tables, leave * tables)
        }))
    }

    fn add_edges(&mut self, ladder: &Ladder) {
        let (go, lead) = (self.borders[0], (self.settings.fade + LONGEST_PART) as f32);
        let mut add = |motion: Motion, change: &dyn Fn(Gait) -> Gait| {
            let clip = self.bank.view(motion.clip);
            let seconds_per_key = (1.0 / clip.track().keys_per_second) as f32;
            let end = clip.duration() as f32 * 0.9999;
            let mean = Motion { turn_rate: 0.0, ..motion };
            let bearing = angle_from_radians(Motion::of(clip).bearing());
            self.add(Rung::of(&self.bank, mean), |gait| change(Gait { seconds_per_key, end, bearing, ..gait }))
        };
        let start = |gait: Gait| Gait { kind: Gait::START, low: gait.speed * BRISK / 2.0, lead, ..gait };
        let stop = |gait: Gait| Gait { kind: Gait::STOP, high: go, alert: 3.0 * go, ..gait };
        let edges = (ladder.start.map(|motion| add(motion, &start)), ladder.stop.map(|motion| add(motion, &stop)));
        (self.start, self.stop) = edges;
        let brisk = ladder.stop.map_or(f32::MAX, |motion| motion.speed() as f32 * BRISK);
        for gait in self.table.iter_mut().filter(|gait| gait.speed >= brisk && !gait.is(Gait::STOP)) {
            gait.kind |= Gait::BRISK;
        }
    }
}

fn borders(rungs: &[Rung], has_idle: bool, settings: &Locomotion) -> Vec<f32> {
    let [min_rate, max_rate] = settings.rates;
    let slowest = rungs[0].motion.speed() * min_rate;
    let go = slowest.min(if has_idle { CRAWL.max(slowest / 2.0) } else { CRAWL });
    let between = rungs.windows(2).map(|pair| {
        let [low, high] = [pair[0], pair[1]].map(|rung| rung.motion.speed());
        let reach = [high * min_rate, low * max_rate];
        (low * high).sqrt().clamp(reach[0].min(reach[1]), reach[0].max(reach[1]))
    });
    std::iter::once(go).chain(between).map(|border| border as f32).collect()
}
