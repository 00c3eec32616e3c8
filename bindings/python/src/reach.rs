//! Bringing hands and feet to points.

use std::convert::identity;

use pyo3::prelude::*;
use rootstep::{Limb, Reach};

use crate::arguments::{Keyword, agents, with_keywords};
use crate::arrays::{Object, table};
use crate::crowd::Crowd;
use crate::errors::Result;

#[pymethods]
impl Crowd {
    /// Holds agents' wrists or ankles on points of the world. It never changes an agent's path.
    ///
    /// `limb` is "left-foot", "right-foot", "left-hand" or "right-hand". It gets there in `fade` seconds, and one that
    /// already reaches glides to its new point. A point out of reach gives a straight limb.
    #[pyo3(signature = (ids, limb, position, *, fade=None))]
    fn reach(&self, ids: &Object<'_>, limb: &Object<'_>, position: &Object<'_>, fade: Keyword<'_, '_>) -> Result {
        self.command(ids, rootstep::Crowd::reach, |new| {
            Ok(with_keywords!(new.need("limb", limb, identity)?.and("position", position, Reach::to)?, Reach: fade))
        })
    }

    /// Gives agents' limbs back to their clips, over `fade` seconds. A limb that does not reach is left alone.
    #[pyo3(signature = (ids, limb, *, fade=None))]
    fn stop_reaching(&self, ids: &Object<'_>, limb: &Object<'_>, fade: Keyword<'_, '_>) -> Result {
        self.command(ids, rootstep::Crowd::reach, |new| {
            Ok(with_keywords!(new.need("limb", limb, Reach::release)?, Reach: fade))
        })
    }

    /// (n, 3): the point that one limb of each agent reaches for, minus where its end is, in world axes.
    ///
    /// A row is NaN unless that limb reaches and can be posed.
    fn reach_miss<'py>(&self, py: Python<'py>, ids: &Object<'py>, limb: &str) -> Result<Object<'py>> {
        let ids = agents(ids)?;
        let limb: Limb = limb.parse()?;
        let misses = self.look(py, |crowd| {
            ids.iter().map(|&id| Ok(crowd.agent(id)?.reach_miss(limb).unwrap_or([f64::NAN; 3]))).collect()
        })?;
        Ok(table(py, misses)?)
    }
}
