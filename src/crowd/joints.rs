//! Reading the joints of agents whose clips have a skeleton.

use super::options::{Threads, callers_pool_runs};
use super::{Agent, Crowd};
use crate::error::{Error, Result};
use crate::figure::{Buffer, PoseAgents, Shown, Space, Stand};
use crate::range::{self, MAX_METRES};
use crate::skeleton::{Figure, Joint};
use crate::store::{AgentId, Heading};

/// About this many joints are worth handing to another thread.
const JOINTS_PER_CHUNK: usize = 16_384;

impl<'a> Agent<'a> {
    /// The skeleton of [`Agent::clip`], if that was kept.
    pub fn figure(&self) -> Option<&'a Figure> {
        self.crowd.bank.view(self.clip()).figure()
    }

    /// All that its figure is posed from.
    pub(crate) fn shown(&self) -> Shown {
        let mut shown = Shown::default();
        self.show(&mut shown);
        shown
    }

    /// The same, in the room of an earlier agent's.
    #[inline]
    fn show(&self, shown: &mut Shown) {
        let (tables, index) = self.features();
        let columns = &self.crowd.store.columns;
        let position = self.position();
        let own = Stand {
            clip: columns.clip[self.row],
            clock: columns.clock[self.row],
            position,
            heading: self.heading().0,
            floor: position[1],
        };
        let stand = if tables.link.has(index) {
            let visible = self.visible();
            Stand { position: visible.position, heading: Heading::from_radians(visible.heading).0, ..own }
        } else {
            own.with_offset(tables, index)
        };
        shown.read(&self.crowd.bank, tables, index, stand);
    }
}

impl Crowd {
    /// Fills `joints` with every joint of the first agent, then of the second, and so on. They must share a [`Figure`].
    ///
    /// The joints follow all that the root does, and show planted feet and reaches. It changes nothing, and gives
    /// the same bits on every back end. On one thread it allocates nothing.
    ///
    /// ```
    /// use rootstep::{Bank, Crowd, Joint, Space, Spawn};
    ///
    /// let mut crowd = Crowd::new(Bank::builtin_with_figure());
    /// let ids = crowd.spawn([Spawn::new(crowd.bank().find("walk")?); 100])?.to_vec();
    /// let names = crowd.agent(ids[0])?.figure().unwrap().names().to_vec();
    /// let mut joints = vec![Joint::default(); ids.len() * names.len()];
    /// crowd.step(0.5)?;
    /// crowd.read_joints(&ids, Space::Model, &mut joints)?;
    /// let head = names.iter().position(|name| name == "Head").unwrap();
    /// assert!(joints[head].position[1] > 1.4);
    /// # Ok::<(), rootstep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a clip has no skeleton, the clips are of different figures, or the buffer has another length. It is then
    /// left as it was.
    pub fn read_joints(&self, ids: &[AgentId], space: Space, joints: &mut [Joint]) -> Result<()> {
        self.pose(ids, space, Buffer { quads: bytemuck::cast_slice_mut(joints), is_skinning: false })
    }

    /// As [`Crowd::read_joints`], but gives each joint's skinning matrix, as three rows of four.
    ///
    /// It takes a vertex of the source's skinned mesh into `space`, which cannot be [`Space::Local`]. If the source has
    /// no bind pose, it takes a vertex that is modelled round [`Figure::rest`].
    pub fn read_skinning(&self, ids: &[AgentId], space: Space, matrices: &mut [[[f32; 4]; 3]]) -> Result<()> {
        if space == Space::Local {
            return Err(Error::argument("a skinning matrix has no local space").with_help("ask for model or world"));
        }
        self.pose(ids, space, Buffer { quads: matrices.as_flattened_mut(), is_skinning: true })
    }

    fn pose(&self, ids: &[AgentId], space: Space, buffer: Buffer<'_>) -> Result<()> {
        if let Space::World(origin) = space {
            range::all_within("the origin", origin, MAX_METRES)?;
        }
        let figure = self.shared_figure(ids)?;
        let joints = figure.map_or(0, Figure::len);
        let room = buffer.quads.len() / buffer.quads_per_joint();
        if Some(room) != ids.len().checked_mul(joints) {
            let message = format!("the buffer holds {room} joints, but {} agents have {joints} each", ids.len());
            return Err(Error::argument(message));
        }
        let Some(figure) = figure else { return Ok(()) };
        let chunk = JOINTS_PER_CHUNK.div_ceil(joints).next_multiple_of(crate::simd::MAX_LANES);
        let pose = |chunk: usize| self.pose_in_chunks(ids, figure, space, buffer, chunk);
        match &self.threads {
            Threads::Callers if ids.len() > chunk && callers_pool_runs() => pose(chunk),
            Threads::Own(pool) if ids.len() > chunk => pool.install(|| pose(chunk)),
            _ => pose(usize::MAX),
        }
        Ok(())
    }

    /// The one figure that all of the agents' clips have. There is none if there are no agents.
    fn shared_figure(&self, ids: &[AgentId]) -> Result<Option<&Figure>> {
        if let (Some(figure), false) = (self.bank.sole_figure(), ids.is_empty()) {
            return ids.iter().try_for_each(|&id| self.row(id).map(drop)).map(|()| Some(figure));
        }
        let mut first = None;
        let shown = &mut Shown::default();
        for &id in ids {
            let agent = self.agent(id)?;
            agent.show(shown);
            let at_agent = |error: Error| error.at(format_args!("agent {}", agent.number()));
            let figure = shown.require_figure(&self.bank).map_err(at_agent)?;
            let (wanted, other) = *first.get_or_insert((figure, agent));
            if !std::ptr::eq(figure, wanted) {
                let [own, others] = [agent, other].map(|agent| self.bank.view(agent.clip()).name());
                let message =
                    format!("{own:?} is of another figure than {others:?}, which agent {} plays", other.number());
                return Err(at_agent(Error::argument(message).with_help("ask for each figure's agents separately")));
            }
        }
        Ok(first.map(|(figure, _)| figure))
    }

    /// Halves the work down to `chunk` agents.
    fn pose_in_chunks(&self, ids: &[AgentId], figure: &Figure, space: Space, buffer: Buffer<'_>, chunk: usize) {
        if ids.len() <= chunk {
            let read = &|place: usize, shown: &mut Shown| self.at(self.slots.checked_row(ids[place])).show(shown);
            return self.backend.run(PoseAgents { bank: &self.bank, world: &self.world, figure, read, space, buffer });
        }
        let (front_ids, back_ids) = ids.split_at(ids.len().div_ceil(chunk) / 2 * chunk);
        let is_skinning = buffer.is_skinning;
        let quads = front_ids.len() * figure.len() * buffer.quads_per_joint();
        let (front, back) = buffer.quads.split_at_mut(quads);
        rayon::join(
            || self.pose_in_chunks(front_ids, figure, space, Buffer { quads: front, is_skinning }, chunk),
            || self.pose_in_chunks(back_ids, figure, space, Buffer { quads: back, is_skinning }, chunk),
        );
    }
}

#[cfg(feature = "follow")]
impl<'a> Agent<'a> {
    /// Its figure, with `joints` replaced by its pose. This is for one agent at a time.
    pub(crate) fn pose_into(&self, space: Space, joints: &mut Vec<Joint>) -> Result<&'a Figure> {
        let shown = self.shown();
        let Crowd { bank, world, .. } = self.crowd;
        let figure = shown.require_figure(bank).map_err(|error| error.at(format_args!("agent {}", self.number())))?;
        joints.resize(figure.len(), Joint::default());
        let buffer = Buffer { quads: bytemuck::cast_slice_mut(joints), is_skinning: false };
        let work = PoseAgents { bank, world, figure, read: &|_, shown| self.show(shown), space, buffer };
        crate::simd::Kernel::run::<crate::simd::Scalar>(work);
        Ok(figure)
    }
}
