//! Reading chosen agents, and events, as dictionaries of columns.

use pyo3::prelude::*;
use pyo3::types::PyDict;
use rootstep::{Agent, AgentId, Delta, Transform};

use crate::arguments::{Keyword, agents};
use crate::arrays::{Object, column, table, words};
use crate::clip::dict;
use crate::crowd::Crowd;
use crate::errors::{Result, invalid};

/// A column that has been read under the lock, to become an array under the GIL.
type Pending = Box<dyn for<'py> FnOnce(Python<'py>) -> PyResult<Object<'py>> + Send>;
type Reader = fn(&[Agent<'_>]) -> Pending;

pub fn flat(Delta { translation: [x, y, z], yaw, .. }: Delta) -> [f64; 4] {
    [x, y, z, yaw]
}

fn placed(Transform { position: [x, y, z], heading }: Transform) -> [f64; 4] {
    [x, y, z, heading]
}

fn plain<T: numpy::Element>(py: Python<'_>, values: Vec<T>) -> PyResult<Object<'_>> {
    Ok(column(py, values))
}

macro_rules! readers {
    ($agent:ident; $($name:ident: $array:ident($read:expr),)+) => {
        &[$((stringify!($name), |agents| {
            let values: Vec<_> = agents.iter().map(|$agent| $read).collect();
            Box::new(move |py| $array(py, values))
        }),)+]
    };
}

const READERS: &[(&str, Reader)] = readers! { agent;
    id: plain(agent.id().to_bits()),
    number: plain(agent.number()),
    user_data: plain(agent.user_data()),
    position: table(agent.position()),
    heading: plain(agent.heading().radians()),
    clip: plain(agent.clip().index()),
    clip_time: plain(agent.clip_time()),
    queued: plain(agent.queued().map_or(-1, |clip| i64::from(clip.index()))),
    in_montage: plain(agent.is_in_montage()),
    rate: plain(agent.rate()),
    scale: plain(agent.scale()),
    velocity: table(agent.velocity()),
    turn_rate: plain(agent.turn_rate()),
    extraction: words(agent.extraction()),
    apply: words(agent.apply()),
    movement: words(agent.movement()),
    radius: plain(agent.radius()),
    step_height: plain(agent.step_height()),
    driver: plain(agent.driver().map_or(0, AgentId::to_bits)),
    offset: table(flat(agent.offset())),
    offset_translation: words(agent.offset_modes()[0]),
    offset_rotation: words(agent.offset_modes()[1]),
    visible: table(placed(agent.visible())),
    warping: plain(agent.is_warping()),
    steered: plain(agent.is_steered()),
    approaching: plain(agent.is_approaching()),
    warp_miss: table(flat(agent.warp_miss().unwrap_or_default())),
    time_scale: plain(agent.time_scale()),
    montage_rate: plain(agent.montage_rate().unwrap_or(0.0)),
    facing_shortfall: table(agent.facing_shortfall().map_or([0.0; 2], |short| [short.angle, short.speed])),
    has_ground: plain(agent.ground().is_some()),
    ground_point: table(agent.ground().unwrap_or_default().0),
    ground_slope: table(agent.ground().unwrap_or_default().1),
    inertia_half_life: plain(agent.inertialization().map_or(0.0, |left| left.half_life)),
    inertia_position: table(agent.inertialization().map_or([0.0; 3], |left| left.position)),
    inertia_rotation: table(agent.inertialization().map_or([0.0, 0.0, 0.0, 1.0], |left| left.rotation)),
    inertia_velocity: table(agent.inertialization().map_or([0.0; 3], |left| left.velocity)),
    inertia_turn_rate: plain(agent.inertialization().map_or(0.0, |left| left.turn_rate)),
    plants_feet: plain(agent.plants_feet()),
};

fn reader(name: &str) -> Result<(&'static str, Reader)> {
    READERS.iter().copied().find(|&(known, _)| known == name).ok_or_else(|| {
        let names: Vec<_> = READERS.iter().map(|&(known, _)| known).collect();
        invalid(format!("`{name}` is not a column\n  help: the choices are {}", names.join(", ")))
    })
}

fn chosen(crowd: &rootstep::Crowd, ids: Option<Vec<AgentId>>) -> Result<Vec<Agent<'_>>> {
    match ids {
        Some(ids) => ids.into_iter().map(|id| Ok(crowd.agent(id)?)).collect(),
        None => Ok(crowd.agents().collect()),
    }
}

#[pymethods]
impl Crowd {
    /// The state of these agents, or of all by row, as a dictionary of arrays. `columns` names those to read.
    ///
    /// Here `clip` and `clip_time` are a montage's while one plays. `queued` is -1 and `driver` 0 where there is none.
    /// `facing_shortfall` is an angle and a speed. It, `montage_rate` and the `ground_` and `inertia_` columns are
    /// zeros where they do not apply, except that `inertia_rotation` is then (0, 0, 0, 1).
    #[pyo3(signature = (ids=None, *, columns=None))]
    fn agents<'py>(
        &self,
        py: Python<'py>,
        ids: Keyword<'_, 'py>,
        columns: Option<Vec<String>>,
    ) -> Result<Bound<'py, PyDict>> {
        let readers = columns.map_or(Ok(READERS.to_vec()), |names| names.iter().map(|name| reader(name)).collect())?;
        let ids = ids.map(agents).transpose()?;
        let pending: Vec<_> = self.look(py, |crowd| {
            let agents = chosen(crowd, ids)?;
            Ok(readers.into_iter().map(|(name, read)| (name, read(&agents))).collect())
        })?;
        let dict = PyDict::new(py);
        pending.into_iter().try_for_each(|(name, array)| dict.set_item(name, array(py)?))?;
        Ok(dict)
    }

    /// Every clip in the poses of these agents, or of all: the arrays `agent`, `clip`, `clip_time` and `weight`.
    ///
    /// An agent's weights add up to 1, and its montage comes last. `Clip.source` says where each clip came from.
    #[pyo3(signature = (ids=None))]
    fn layers<'py>(&self, py: Python<'py>, ids: Keyword<'_, 'py>) -> Result<Bound<'py, PyDict>> {
        let ids = ids.map(agents).transpose()?;
        let (agent, clip, clip_time, weight): (Vec<_>, Vec<_>, Vec<_>, Vec<_>) = self.look(py, |crowd| {
            let layers =
                chosen(crowd, ids)?.into_iter().flat_map(|agent| agent.layers().map(move |layer| (agent, layer)));
            Ok(layers
                .map(|(agent, layer)| (agent.id().to_bits(), layer.clip.index(), layer.clip_time, layer.weight))
                .collect())
        })?;
        Ok(dict!(py;
            agent: column(py, agent), clip: column(py, clip),
            clip_time: column(py, clip_time), weight: column(py, weight),
        ))
    }

    /// (n, 4): the x, y, z and heading that each agent will have after `seconds`, if no command comes.
    fn predict<'py>(&self, py: Python<'py>, ids: &Object<'py>, seconds: f64) -> Result<Object<'py>> {
        let ids = agents(ids)?;
        Ok(table(py, self.look(py, |crowd| Ok(crowd.predict(&ids, seconds)?.into_iter().map(placed).collect()))?)?)
    }

    /// The last step's events, by agent number: the arrays `agent`, `number`, `kind`, `clip`, `marker` and `count`.
    ///
    /// There are none until the option `events` makes room. `marker` is an index in the clip's markers, or -1.
    fn events<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let events = self.look(py, |crowd| Ok(crowd.events().to_vec()))?;
        let all = || events.iter();
        Ok(dict!(py;
            agent: column(py, all().map(|event| event.agent.to_bits()).collect()),
            number: column(py, all().map(|event| event.number).collect()),
            kind: words(py, all().map(|event| event.kind).collect())?,
            clip: column(py, all().map(|event| event.clip.index()).collect()),
            marker: column(py, all().map(|event| event.marker.map_or(-1, i64::from)).collect()),
            count: column(py, all().map(|event| event.count).collect()),
        ))
    }

    /// How many of the last step's events there was no room for.
    #[getter]
    fn events_lost(&self, py: Python<'_>) -> Result<u64> {
        self.look(py, |crowd| Ok(crowd.events_lost()))
    }
}
