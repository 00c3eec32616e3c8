//! Bringing a hand or a foot to a point.

use super::{Agent, Crowd};
use crate::bank::INSTANT;
use crate::error::Result;
use crate::feature::{FeatureTables, LimbTarget, Reaching};
use crate::range::{self, MAX_METRES, MAX_SECONDS};
use crate::skeleton::Limb;
use crate::store::AgentId;

/// What a limb is to do, for [`Crowd::reach`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Reach {
    limb: Limb,
    position: Option<[f64; 3]>,
    fade: f64,
}

impl Reach {
    /// Holds a limb's wrist or ankle on a point of the world.
    pub fn to(limb: Limb, position: [f64; 3]) -> Self {
        Self { limb, position: Some(position), fade: 0.0 }
    }

    /// Gives a limb back to its clips.
    pub fn release(limb: Limb) -> Self {
        Self { limb, position: None, fade: 0.0 }
    }

    /// The seconds that it takes to get there, or to get back. A limb that already reaches glides to its new point.
    pub fn fade(self, seconds: f64) -> Self {
        Self { fade: seconds, ..self }
    }

    fn start(&self, tables: &mut FeatureTables, index: usize) {
        if self.position.is_none() && !tables.reach.has(index) {
            return;
        }
        let mut limbs = [LimbTarget::default(); 4];
        limbs.iter_mut().zip(tables.reach.items(index)).for_each(|(to, from)| *to = from);
        let mut held = tables.reach.get(index).unwrap_or_default().held;
        let bit = 1 << self.limb as usize;
        let is_instant = self.fade <= INSTANT;
        let rate = if is_instant { 0.0 } else { (1.0 / self.fade) as f32 };
        let limb = &mut limbs[self.limb as usize];
        if let Some([x, y, z]) = self.position.map(range::flushed_point) {
            let [from_x, from_y, from_z] = limb.point();
            let [gap_x, gap_y, gap_z] = [from_x - x, from_y - y, from_z - z].map(|gap| range::flushed(gap) as f32);
            let glide = if is_instant || limb.weight == 0.0 { 0.0 } else { 1.0 };
            *limb = LimbTarget { x, y, z, gap_x, gap_y, gap_z, glide, glide_rate: rate, ..*limb };
        }
        // A fade in that is under way goes on, so that a moving point can be given in every frame.
        let is_wanted = self.position.is_some();
        if !(is_wanted && held & bit != 0) {
            limb.weight = if is_instant { f32::from(u8::from(is_wanted)) } else { limb.weight };
            limb.weight_rate = if is_wanted { rate } else { -rate };
        }
        held = if is_wanted { held | bit } else { held & !bit };
        tables.reach.insert(index, Reaching { held });
        tables.reach.set_items(index, &limbs);
    }
}

impl Crowd {
    /// Bends agents' arms or legs to points of the world, or lets them go. It never changes an agent's path.
    ///
    /// A point that is out of reach gives a straight limb, and [`Agent::reach_miss`] says by how much.
    ///
    /// ```
    /// use rootstep::{Bank, Crowd, Limb, Reach, Spawn};
    ///
    /// let mut crowd = Crowd::new(Bank::builtin_with_figure());
    /// let ids = crowd.spawn([Spawn::new(crowd.bank().find("idle")?)])?.to_vec();
    /// crowd.reach(&ids, &[Reach::to(Limb::RightHand, [-0.2, 1.2, 0.4]).fade(0.3)])?;
    /// crowd.step(0.5)?;
    /// let miss = crowd.agent(ids[0])?.reach_miss(Limb::RightHand).unwrap();
    /// assert!(miss.iter().all(|part| part.abs() < 1e-4));
    /// # Ok::<(), rootstep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If an agent's clip has no skeleton, or one without that limb.
    pub fn reach(&mut self, ids: &[AgentId], reaches: &[Reach]) -> Result<()> {
        self.check_each(ids, reaches, |row, reach| {
            range::between("the fade", reach.fade, 0.0, MAX_SECONDS)?;
            let Some(position) = reach.position else { return Ok(()) };
            range::all_within("the position", position, MAX_METRES)?;
            self.lead(row).require_limb(reach.limb)
        })?;
        self.reserve_each(ids, reaches, |tables, _, reach| match reach.position {
            Some(_) => tables.reach.reserve(Limb::ALL.len()),
            None => Ok(()),
        })?;
        self.apply_each(ids, reaches, |_, block, index, reach| reach.start(block.features, index));
        Ok(())
    }
}

impl Agent<'_> {
    /// The point that a limb reaches for, minus where its end is, in world axes. None unless it reaches and can be posed.
    pub fn reach_miss(&self, limb: Limb) -> Option<[f64; 3]> {
        let target = self.reach_target(limb)?;
        let [x, y, z] = self.shown().limb_end(&self.crowd.bank, &self.crowd.world, limb)?;
        Some([target.x - x, target.y - y, target.z - z])
    }

    /// What a limb reaches for, unless it has been let go.
    pub(crate) fn reach_target(&self, limb: Limb) -> Option<LimbTarget> {
        let (tables, index) = self.features();
        tables.reach.get(index).filter(|reaching| reaching.held & 1 << limb as usize != 0)?;
        tables.reach.items(index).nth(limb as usize)
    }
}
