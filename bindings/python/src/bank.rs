//! Banks, and the queries on their clips.

use std::convert::identity;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyType;
use rootstep::{ClipId, ClipView};

use crate::arguments::{Arguments, clip_id};
use crate::arrays::{Object, column, table};
use crate::clip::Clip;
use crate::errors::Result;

/// Baked clips that any number of crowds can share. Their names must differ.
///
/// A clip is known by its name or its index, and `bank[clip]` is a copy of it. A bank never changes, and pickles.
#[pyclass(module = "rootstep", frozen)]
pub struct Bank(pub rootstep::Bank);

impl Bank {
    /// Asks something of each pair of a clip and a value.
    fn each<V: Copy, T>(
        &self,
        pairs: Arguments<'_, (ClipId, V)>,
        query: impl Fn(ClipView<'_>, V) -> rootstep::Result<T>,
    ) -> Result<Vec<T>> {
        pairs.all.into_iter().map(|(clip, value)| Ok(query(self.0.clip(clip)?, value)?)).collect()
    }

    fn pairs(&self, clip: &Object<'_>, name: &'static str, value: &Object<'_>) -> Result<Arguments<'_, (ClipId, f64)>> {
        Arguments::new(None, &self.0).need("clip", clip, identity)?.and(name, value, |clip, value| (clip, value))
    }
}

#[pymethods]
impl Bank {
    #[new]
    fn new(clips: &Object<'_>) -> Result<Self> {
        let clips = clips.try_iter()?.map(|clip| Ok(clip?.cast::<Clip>()?.get().0.clone()));
        Ok(Self(rootstep::Bank::new(&clips.collect::<PyResult<Vec<_>>>()?)?))
    }

    /// The clips that come with rootstep.
    #[staticmethod]
    fn builtin() -> Self {
        Self(rootstep::Bank::builtin())
    }

    /// Reads and validates a bank file.
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf) -> Result<Self> {
        Ok(Self(py.detach(|| rootstep::Bank::read(path))?))
    }

    /// Validates the bytes of a bank file.
    #[classmethod]
    fn from_bytes(_class: &Bound<'_, PyType>, data: &[u8]) -> Result<Self> {
        Ok(Self(rootstep::Bank::from_bytes(data)?))
    }

    /// Writes the bank file. If that fails, a file already at `path` is left whole.
    fn write(&self, py: Python<'_>, path: PathBuf) -> Result {
        Ok(py.detach(|| self.0.write(path))?)
    }

    /// The bytes of the bank file.
    fn to_bytes(&self) -> &[u8] {
        self.0.as_bytes()
    }

    /// A checksum of those bytes. Snapshots name their bank by it.
    #[getter]
    fn checksum(&self) -> u64 {
        self.0.checksum()
    }

    /// The clips' names, in order.
    #[getter]
    fn names(&self) -> Vec<&str> {
        self.0.clips().map(|clip| clip.name()).collect()
    }

    /// The index of the clip of this name.
    fn find(&self, name: &str) -> Result<u32> {
        Ok(self.0.find(name)?.index())
    }

    /// Clips' movements between two times, over as many loops as that takes, as (n, 4): x, y, z and yaw.
    ///
    /// Each is in the frame of an agent at `start`. Every argument is one value or n.
    fn delta<'py>(&self, clip: &Object<'py>, start: &Object<'py>, end: &Object<'py>) -> Result<Object<'py>> {
        let spans = self.pairs(clip, "start", start)?.and("end", end, |(clip, start), end| (clip, [start, end]))?;
        Ok(table(clip.py(), self.each(spans, |clip, [start, end]| clip.delta(start, end).map(crate::agents::flat))?)?)
    }

    /// Metres along clips' paths from `clip_time` to their ends. Each argument is one value or n.
    fn distance_left<'py>(&self, clip: &Object<'py>, clip_time: &Object<'py>) -> Result<Object<'py>> {
        let pairs = self.pairs(clip, "clip_time", clip_time)?;
        Ok(column(clip.py(), self.each(pairs, |clip, time| clip.distance_left(time))?))
    }

    /// The earliest times at which at most `distance` of clips' paths is left. Each argument is one value or n.
    fn time_with_distance_left<'py>(&self, clip: &Object<'py>, distance: &Object<'py>) -> Result<Object<'py>> {
        let pairs = self.pairs(clip, "distance", distance)?;
        Ok(column(clip.py(), self.each(pairs, |clip, distance| clip.time_with_distance_left(distance))?))
    }

    fn __len__(&self) -> usize {
        self.0.clips().len()
    }

    fn __getitem__(&self, clip: &Object<'_>) -> Result<Clip> {
        Ok(Clip(self.0.clip(clip_id(clip, &self.0)?)?.to_clip()))
    }

    fn __contains__(&self, name: &str) -> bool {
        self.0.find(name).is_ok()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, pyo3::types::PyIterator>> {
        pyo3::types::PyList::new(py, self.0.clips().map(|clip| Clip(clip.to_clip())))?.try_iter()
    }

    fn __eq__(&self, other: &Self) -> bool {
        self.0.as_bytes() == other.0.as_bytes()
    }

    fn __hash__(&self) -> u64 {
        self.0.checksum()
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, (&[u8],))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.0.as_bytes(),)))
    }

    fn __repr__(&self) -> String {
        format!("<Bank of {} clips, {:016x}>", self.0.clips().len(), self.0.checksum())
    }
}
