//! The skeletons of a bank's clips.

use pyo3::prelude::*;
use rootstep::{ClipId, ClipView};

use crate::arguments::{agents, clip_id};
use crate::arrays::{Object, column, table};
use crate::bank::Bank;
use crate::crowd::Crowd;
use crate::errors::{Result, invalid};

/// A skeleton that clips share: its joints, depth first, and its limbs. It never changes, and pickles with its bank.
#[pyclass(module = "rootstep", frozen)]
pub struct Figure {
    figure: rootstep::Figure,
    /// Where it came from, which is how it pickles.
    bank: rootstep::Bank,
    clip: ClipId,
}

impl Figure {
    fn of(bank: &rootstep::Bank, clip: ClipId) -> Result<Option<Self>> {
        Ok(bank.clip(clip)?.figure().map(|figure| Self { figure: figure.clone(), bank: bank.clone(), clip }))
    }
}

#[pymethods]
impl Figure {
    /// Each joint's name, as in the source. No two are alike.
    #[getter]
    fn names(&self) -> &[String] {
        self.figure.names()
    }

    /// The index of each joint's parent, which comes before it, or -1.
    fn parents<'py>(&self, py: Python<'py>) -> Object<'py> {
        column(py, self.figure.parents().map(|parent| parent.map_or(-1, |parent| parent as i64)).collect())
    }

    /// (joints, 8): each joint at rest, relative to its parent, with the columns of `Crowd.joints`.
    fn rest<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        table(py, self.figure.rest().map(bytemuck::cast::<_, [f32; 8]>).collect())
    }

    /// The indices of the hip, knee and ankle, or of the shoulder, elbow and wrist; `None` if it has no such limb.
    ///
    /// `limb` is "left-foot", "right-foot", "left-hand" or "right-hand".
    fn limb(&self, limb: &str) -> Result<Option<(usize, usize, usize)>> {
        Ok(self.figure.limb(limb.parse()?).map(Into::into))
    }

    fn __len__(&self) -> usize {
        self.figure.names().len()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.figure == other.figure
    }

    fn __hash__(&self, py: Python<'_>) -> PyResult<isize> {
        pyo3::types::PyTuple::new(py, self.figure.names())?.hash()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, (u32,))> {
        Ok((Bound::new(py, Bank(self.bank.clone()))?.getattr("figure")?, (self.clip.index(),)))
    }

    fn __repr__(&self) -> String {
        format!("<Figure of {} joints>", self.figure.names().len())
    }
}

impl Bank {
    fn view(&self, clip: &Object<'_>) -> Result<ClipView<'_>> {
        Ok(self.0.clip(clip_id(clip, &self.0)?)?)
    }
}

#[pymethods]
impl Bank {
    /// The clips that come with rootstep, with the same checksum, and with a simple figure to pose.
    #[staticmethod]
    fn builtin_with_figure(py: Python<'_>) -> Self {
        Self(py.detach(rootstep::Bank::builtin_with_figure))
    }

    /// A clip's skeleton, or `None` if that was not kept.
    fn figure(&self, clip: &Object<'_>) -> Result<Option<Figure>> {
        Figure::of(&self.0, clip_id(clip, &self.0)?)
    }

    /// (n, 2): the clip times at which "left-foot" or "right-foot" lands and lifts. There are none without a skeleton.
    ///
    /// A contact that spans a loop's seam is given as two.
    fn contacts<'py>(&self, clip: &Object<'py>, foot: &str) -> Result<Object<'py>> {
        Ok(table(clip.py(), self.view(clip)?.contacts(foot.parse()?).to_vec())?)
    }
}

#[pymethods]
impl Crowd {
    /// The skeleton of the clip that one agent shows, or `None` if that was not kept.
    fn figure(&self, agent: &Object<'_>) -> Result<Option<Figure>> {
        let ids = agents(agent)?;
        let [id] = ids[..] else { return Err(invalid(format!("`agent` must be one id, not {}", ids.len()))) };
        self.look(agent.py(), |crowd| Figure::of(crowd.bank(), crowd.agent(id)?.clip()))
    }
}
