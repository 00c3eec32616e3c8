//! Writing every joint of some agents into a host's buffer.

use bytemuck::Zeroable;

use super::contact::{Contacts, Scene};
use super::ground::Frame;
use super::sample::Sampler;
use super::shown::Shown;
use super::vector::{Placed, Quat, Vec3};
use crate::bank::Bank;
use crate::simd::{F, Kernel, Lanes, MAX_LANES, store_quads, vectorised};
use crate::skeleton::{Figure, MAX_DEPTH};
use crate::world::World;

/// What a joint is given relative to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Space {
    /// Its parent. A joint with no parent is in model space, and alone has the agent's scale.
    Local,
    /// The agent's visible root, [`Agent::visible`](crate::Agent::visible).
    Model,
    /// This point of the world, along the world's axes. A point near the camera keeps `f32` precise.
    World([f64; 3]),
}

/// A host's buffer, with the joints of one agent after those of another.
pub(crate) struct Buffer<'a> {
    pub quads: &'a mut [[f32; 4]],
    /// Whether a joint is three rows of a skinning matrix, or else a [`Joint`](crate::Joint).
    pub is_skinning: bool,
}

impl Buffer<'_> {
    pub(crate) fn quads_per_joint(&self) -> usize {
        if self.is_skinning { 3 } else { 2 }
    }
}

/// Poses as many agents as a buffer has room for. They must all be of `figure`.
pub(crate) struct PoseAgents<'a> {
    pub bank: &'a Bank,
    pub world: &'a World,
    pub figure: &'a Figure,
    /// Gathers an agent, by its place in the buffer.
    pub read: &'a dyn Fn(usize, &mut Shown),
    pub space: Space,
    pub buffer: Buffer<'a>,
}

impl Kernel for PoseAgents<'_> {
    type Output = ();

    fn run<L: Lanes>(self) {
        let Self { bank, world, figure, read, space, buffer } = self;
        let mut shown: [Shown; MAX_LANES] = Default::default();
        let sampler = &mut Sampler::<L>::zeroed();
        let ancestors = &mut [Placed::<L>::zeroed(); MAX_DEPTH + 1];
        let tables = &bank.joint_tables();
        let quads_per_agent = figure.len() * buffer.quads_per_joint();
        for (vector, quads) in buffer.quads.chunks_mut(L::N * quads_per_agent).enumerate() {
            let count = quads.len() / quads_per_agent;
            shown[..count].iter_mut().enumerate().for_each(|(lane, shown)| read(vector * L::N + lane, shown));
            let agents = &std::array::from_fn(|lane| &shown[lane.min(count - 1)]);
            sampler.load(bank, agents);
            let scene = Scene { agents, figure, tables, sampler, frame: &Frame::of(agents), world };
            let buffer = &mut Buffer { quads, is_skinning: buffer.is_skinning };
            write_joints(&scene, scene.contacts().as_ref(), ancestors, space, buffer);
        }
    }
}

/// Goes down the figure, keeping each joint's `ancestors`.
fn write_joints<L: Lanes>(
    scene: &Scene<'_, L>,
    contacts: Option<&Contacts<L>>,
    ancestors: &mut [Placed<L>; MAX_DEPTH + 1],
    space: Space,
    buffer: &mut Buffer<'_>,
) {
    vectorised!(L, |scene, contacts, ancestors, space, buffer| {
        let Scene { figure, tables, sampler, frame, .. } = *scene;
        let quads_per_joint = buffer.quads_per_joint();
        let stride = figure.len() * quads_per_joint;
        let outer = if let Space::World(origin) = space { frame.seen_from(origin) } else { Placed::identity() };
        ancestors[0] = outer;
        for (joint, &depth) in figure.depths.iter().enumerate() {
            let depth = usize::from(depth);
            let mut local = sampler.joint(tables, joint).local;
            if depth == 0 {
                local = sampler.base * local;
                local.position = local.position - Vec3::up(contacts.map_or(F::zero(), |contacts| contacts.drop));
            }
            let parent = ancestors[depth];
            let mut placed = parent * Placed { position: local.position * frame.scale, ..local };
            if let Some((contacts, (limb, bone))) = contacts.and_then(|all| Some((all, limb_of(figure, joint)?))) {
                let bent = &contacts.limbs[limb];
                placed.rotation = bent.lanes.select(outer.rotation * bent.rotations[bone], placed.rotation);
                local.rotation = bent.lanes.select(parent.rotation.inverse() * placed.rotation, local.rotation);
            }
            ancestors[depth + 1] = placed;

            let quads = &mut buffer.quads[joint * quads_per_joint..];
            if buffer.is_skinning {
                write_matrix(&placed, frame.scale, &figure.bones[joint].inverse_bind, quads, stride);
            } else {
                let is_local = space == Space::Local && depth > 0;
                let Placed { position, rotation } = if is_local { local } else { placed };
                let scale = if is_local { 1.0.into() } else { frame.scale };
                store_quads([position.x, position.y, position.z, scale], quads, stride);
                store_quads(rotation.parts(), &mut quads[1..], stride);
            }
        }
    });
}

/// The limb that a joint is one of the three joints of, and which of them it is.
#[inline]
fn limb_of(figure: &Figure, joint: usize) -> Option<(usize, usize)> {
    let bone = |limb: usize| figure.limbs[limb].as_ref()?.joints.bones.iter().position(|&bone| bone as usize == joint);
    (0..figure.limbs.len()).find_map(|limb| Some((limb, bone(limb)?)))
}

/// Writes the three rows of a joint's matrix times its inverse bind matrix.
#[inline(always)]
fn write_matrix<L: Lanes>(joint: &Placed<L>, scale: F<L>, bind: &[[f32; 4]; 3], quads: &mut [[f32; 4]], stride: usize) {
    let Quat { axis: Vec3 { x, y, z }, w } = joint.rotation;
    let twice = scale * 2.0;
    let rows = [
        [scale - (y * y + z * z) * twice, (x * y - z * w) * twice, (x * z + y * w) * twice, joint.position.x],
        [(x * y + z * w) * twice, scale - (x * x + z * z) * twice, (y * z - x * w) * twice, joint.position.y],
        [(x * z - y * w) * twice, (y * z + x * w) * twice, scale - (x * x + y * y) * twice, joint.position.z],
    ];
    for (index, row) in rows.iter().enumerate() {
        let mut product = [F::zero(), F::zero(), F::zero(), row[3]];
        for (column, sum) in product.iter_mut().enumerate() {
            *sum += row[0] * bind[0][column] + row[1] * bind[1][column] + row[2] * bind[2][column];
        }
        store_quads(product, &mut quads[index..], stride);
    }
}
