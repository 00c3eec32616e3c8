//! Agents' poses, as new arrays or into the caller's.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadwriteArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use rootstep::{AgentId, Figure, Space};

use crate::arguments::{Keyword, agents};
use crate::arrays::Object;
use crate::crowd::Crowd;
use crate::errors::{Result, invalid, past_limit, wrong_type};
use crate::fork::with_threads;

/// What is written for each joint.
#[derive(Clone, Copy)]
enum Output {
    Joints,
    Skinning,
}

impl Output {
    fn shape_of_joint(self) -> &'static [usize] {
        match self {
            Self::Joints => &[8],
            Self::Skinning => &[3, 4],
        }
    }

    /// `floats` must hold whole joints.
    fn write(self, crowd: &rootstep::Crowd, ids: &[AgentId], space: Space, floats: &mut [f32]) -> Result {
        with_threads(|| match self {
            Self::Joints => Ok(crowd.read_joints(ids, space, bytemuck::cast_slice_mut(floats))?),
            Self::Skinning => Ok(crowd.read_skinning(ids, space, bytemuck::cast_slice_mut(floats))?),
        })
    }

    fn shape(self, crowd: &rootstep::Crowd, ids: &[AgentId]) -> Result<Vec<usize>> {
        let figure = match ids.first() {
            Some(&id) => crowd.agent(id)?.figure(),
            // With no agents, indexing by joint should still work.
            None => crowd.bank().clips().find_map(|clip| clip.figure()),
        };
        if figure.is_none() {
            // The engine says which clip has no skeleton, and how to get one.
            self.write(crowd, ids, Space::Model, &mut [])?;
        }
        let joints = figure.map(Figure::names).map_or(0, <[String]>::len);
        Ok([&[ids.len(), joints], self.shape_of_joint()].concat())
    }
}

fn read_space(word: &str, origin: Option<[f64; 3]>) -> Result<Space> {
    match (word, origin) {
        ("world", origin) => Ok(Space::World(origin.unwrap_or_default())),
        ("model", None) => Ok(Space::Model),
        ("local", None) => Ok(Space::Local),
        ("model" | "local", Some(_)) => Err(invalid("`origin` is only for space=\"world\"")),
        _ => Err(invalid(format!("`{word}` is not a space\n  help: the choices are local, model, world"))),
    }
}

/// The caller's array, to be written where it lies.
fn borrow_out<'py>(out: &Object<'py>) -> Result<PyReadwriteArrayDyn<'py, f32>> {
    let array = out.cast::<PyArrayDyn<f32>>().map_err(|_| wrong_type("`out` must be a NumPy array of float32"))?;
    if !(array.is_c_contiguous() && array.is_aligned()) {
        return Err(invalid("`out` must be C-contiguous and aligned, as an array from `numpy.empty` is"));
    }
    array.try_readwrite().map_err(|_| invalid("`out` is read-only, or another call is using it"))
}

fn spelled(shape: &[usize]) -> String {
    shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", ")
}

impl Crowd {
    fn pose<'py>(
        &self,
        py: Python<'py>,
        output: Output,
        ids: Keyword<'_, 'py>,
        space: Space,
        out: Keyword<'_, 'py>,
    ) -> Result<Object<'py>> {
        let ids = ids.map(agents).transpose()?;
        match out {
            Some(out) => self.pose_into(output, ids.as_deref(), space, out).map(|()| out.clone()),
            None => self.pose_anew(py, output, ids.as_deref(), space),
        }
    }

    fn pose_anew<'py>(
        &self,
        py: Python<'py>,
        output: Output,
        ids: Option<&[AgentId]>,
        space: Space,
    ) -> Result<Object<'py>> {
        let (floats, shape) = self.look(py, |crowd| {
            let ids = ids.unwrap_or(crowd.ids());
            let shape = output.shape(crowd, ids)?;
            let len = shape.iter().copied().fold(1, usize::saturating_mul);
            let mut floats = Vec::new();
            floats.try_reserve_exact(len).map_err(|_| past_limit(format!("no memory for {} poses", ids.len())))?;
            floats.resize(len, 0.0);
            output.write(crowd, ids, space, &mut floats)?;
            Ok((floats, shape))
        })?;
        Ok(PyArray1::from_vec(py, floats).reshape(shape)?.into_any())
    }

    fn pose_into(&self, output: Output, ids: Option<&[AgentId]>, space: Space, out: &Object<'_>) -> Result {
        let mut array = borrow_out(out)?;
        let given = array.shape().to_vec();
        let floats = array.as_slice_mut().map_err(PyErr::from)?;
        self.look(out.py(), |crowd| {
            let ids = ids.unwrap_or(crowd.ids());
            let wanted = output.shape(crowd, ids)?;
            // With no agents there is no figure to hold the count of joints to.
            let fits = |axis: usize| given[axis] == wanted[axis] || (axis == 1 && ids.is_empty());
            if given.len() != wanted.len() || !(0..wanted.len()).all(fits) {
                let message = format!("`out` has the shape ({}), but needs ({})", spelled(&given), spelled(&wanted));
                return Err(invalid(message));
            }
            output.write(crowd, ids, space, floats)
        })
    }
}

#[pymethods]
impl Crowd {
    /// (n, joints, 8) floats: x, y, z, scale, qx, qy, qz and qw of every joint of these agents, or of all by row.
    ///
    /// The agents must share a `Figure`. `space` is "local" (each joint's parent), "model" (the visible root) or
    /// "world", which is measured from `origin`. With `out`, a contiguous float32 array of that shape, the poses are
    /// written there and it is returned; after an error it is as it was.
    #[pyo3(signature = (ids=None, *, space="model", origin=None, out=None))]
    fn joints<'py>(
        &self,
        py: Python<'py>,
        ids: Keyword<'_, 'py>,
        space: &str,
        origin: Option<[f64; 3]>,
        out: Keyword<'_, 'py>,
    ) -> Result<Object<'py>> {
        self.pose(py, Output::Joints, ids, read_space(space, origin)?, out)
    }

    /// (n, joints, 3, 4) floats: each joint's skinning matrix. The arguments are those of `joints`, but for "local".
    ///
    /// A matrix takes a vertex of the source's skinned mesh into `space`. If the source has no bind pose, it takes a
    /// vertex that is modelled round `Figure.rest`.
    #[pyo3(signature = (ids=None, *, space="model", origin=None, out=None))]
    fn skinning<'py>(
        &self,
        py: Python<'py>,
        ids: Keyword<'_, 'py>,
        space: &str,
        origin: Option<[f64; 3]>,
        out: Keyword<'_, 'py>,
    ) -> Result<Object<'py>> {
        self.pose(py, Output::Skinning, ids, read_space(space, origin)?, out)
    }
}
