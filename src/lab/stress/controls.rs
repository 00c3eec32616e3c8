//! Random commands of the host's finer controls.

use super::caller::{Caller, Kind};
use super::order::{Keys, Order, keys};
use crate::{Extraction, Movement, Playback};

pub(super) const CONTROLS: &[Kind] = &[
    |caller| caller.switch_walls(),
    |caller| caller.each("set", |caller, _| caller.time_scale()),
    |caller| caller.each("set", |caller, _| caller.freedom()),
    |caller| caller.each("montage", |caller, _| caller.gesture()),
    |caller| caller.each("stop_montage", |caller, _| caller.fade_out()),
    |caller| caller.each("set_montage", Caller::montage_change),
    |caller| caller.each("blend", |caller, row| caller.blend(row, true)),
    |caller| caller.each("ground", |caller, row| caller.maybe(0.6, keys(), |_, caller| caller.plane(row))),
    |caller| caller.each("offset", |caller, _| caller.height_smoothing()),
    |caller| caller.ground_planes(),
    |caller| caller.steer_by(|caller, row| caller.wish(row).with("heading_deg", caller.degrees())),
    |caller| caller.move_by_code(),
    |caller| caller.board(),
    |caller| caller.warp_to_agent(),
    |caller| caller.new_bank(),
];

impl Caller<'_> {
    fn switch_walls(&mut self) -> Order {
        let count = self.crowd.world().walls().len();
        let walls: Vec<_> = (0..count.div_ceil(4)).map(|_| self.random.below(count) as i64).collect();
        let switch = keys().with("walls", walls).with("on", self.random.chance(0.7));
        Self::whole("switch_walls", Vec::from_iter((count > 0).then_some(switch)))
    }

    fn time_scale(&mut self) -> Keys {
        let any = self.random.magnitude(1e-3, 10.0);
        keys().with("time_scale", self.random.pick(&[0.0, 0.5, 1.0, 1.0, 2.0, any]))
    }

    fn freedom(&mut self) -> Keys {
        keys().with_word("movement", self.random.pick(&[Movement::Free, Movement::Walking]))
    }

    /// Often a clip that goes nowhere.
    fn gesture(&mut self) -> Keys {
        let clips = [self.clip(), self.clip(), self.clip()];
        let still = clips.iter().find(|clip| clip.distance_left(0.0).is_ok_and(|metres| metres == 0.0));
        keys().with("clip", still.unwrap_or(&clips[0]).name()).with("fade_in", self.seconds())
    }

    fn fade_out(&mut self) -> Keys {
        keys().with("fade_out", self.maybe(0.8, 0.0, |_, this| this.seconds()))
    }

    fn montage_change(&mut self, row: usize) -> Keys {
        let any = self.rate().abs();
        let time = self.time(self.crowd.bank().view(self.crowd.at(row).clip()));
        match self.random.pick(&[None, Some(0.0), Some(any), Some(any)]) {
            Some(rate) => self.maybe(0.5, keys().with("rate", rate), |change, _| change.with("clip_time", time)),
            None => keys().with("clip_time", time),
        }
    }

    fn plane(&mut self, row: usize) -> Keys {
        let steepest = self.random.pick(&[0.0, 0.3, 0.3, 5.0]);
        let point = self.near(self.crowd.at(row).position(), 2.0);
        keys().with_list("point", point).with_list("slope", [(); 2].map(|()| self.random.around(steepest)))
    }

    /// Gives everyone a plane, or else gives those that have one the terrain back.
    fn ground_planes(&mut self) -> Order {
        let mut rows = self.rows(|_| true);
        if self.random.chance(0.3) {
            return self.these("ground", &rows, Self::plane);
        }
        rows.retain(|&row| {
            let (tables, index) = self.crowd.at(row).features();
            tables.ground.has(index)
        });
        self.these("ground", &rows, |_, _| keys())
    }

    fn height_smoothing(&mut self) -> Keys {
        let offset = keys().with("height_half_life", self.maybe(0.8, 0.0, |_, this| this.seconds()));
        let limit = self.random.pick(&[0.0, 0.1, 2.0, f64::INFINITY]);
        self.maybe(0.4, offset, |offset, _| offset.with("max_height", limit))
    }

    /// Leaves steering to move some steered agents, in place of their gaits.
    fn move_by_code(&mut self) -> Order {
        let rows = self.some(|agent| agent.is_steered());
        self.these("set", &rows, |_, _| keys().with_word("extraction", Extraction::MontagesOnly))
    }

    /// Owners ease onto others, and some then walk about there.
    fn board(&mut self) -> Order {
        let more =
            |caller: &mut Self, link: Keys| link.with("free", caller.random.chance(0.6)).with("fade", caller.seconds());
        self.pair_off(|agent| agent.driver().is_none(), more)
    }

    /// Warps to places in other agents' frames.
    fn warp_to_agent(&mut self) -> Order {
        let count = self.crowd.len();
        let rows = if count > 1 { self.warpable() } else { Vec::new() };
        let anchors: Vec<_> = rows.iter().map(|row| (row + 1 + self.random.below(count - 1)) % count).collect();
        let order = self.these("warp", &rows, |caller, row| caller.warp_near([0.0; 3], row));
        Order { partners: self.named(&anchors), ..order }
    }

    /// Some clips take the keys of others. It is refused if a one-shot that is needed stops being one.
    fn new_bank(&mut self) -> Order {
        if self.random.chance(0.8) {
            return self.switch_walls();
        }
        let pairs: Vec<_> = (0..40).map(|_| [self.clip(), self.clip()]).collect();
        let is_risky = self.random.chance(0.3);
        let fits = |[old, new]: &&[crate::ClipView<'_>; 2]| {
            is_risky || (old.playback() == Playback::Once) == (new.playback() == Playback::Once)
        };
        let replace =
            pairs.iter().filter(fits).fold(keys(), |replace, [old, new]| replace.with(old.name(), new.name()));
        Order { doubtful: true, ..Self::whole("bank", vec![keys().with("replace", replace.0)]) }
    }
}
