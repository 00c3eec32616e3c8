//! The grounded pose G: the root joint in its agent's frame, with the motion taken out. Also sums of such poses.

use bytemuck::Zeroable;

use super::clock::{Cursor, Playing};
use super::extract::{Sample, extras};
use crate::bank::{Key, Tables};
use crate::simd::{D, F, I, Lanes, M, Rows, Select, Vec2, vectorised};
use crate::store::{BLOCK, Group, Run};

/// x, y, z and w.
type Quaternion<L> = [F<L>; 4];

#[derive(Clone, Copy)]
pub(crate) struct Pose<L: Lanes> {
    pub position: [F<L>; 3],
    pub rotation: Quaternion<L>,
}

/// The lanes that show a clip otherwise than a walker does.
#[derive(Clone, Copy)]
pub(crate) struct PoseModes<L: Lanes> {
    /// The clip's rise moves these, and so is taken out of their poses.
    pub flying: M<L>,
    /// These keep all of the clip's motion in their poses.
    pub unextracted: M<L>,
}

#[inline(always)]
fn dot<L: Lanes>(a: Quaternion<L>, b: Quaternion<L>) -> F<L> {
    (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3])
}

#[inline(always)]
fn scaled<L: Lanes>([x, y, z, w]: Quaternion<L>, by: F<L>) -> Quaternion<L> {
    [x * by, y * by, z * by, w * by]
}

/// Normalises a quaternion that lies between two keys, and so is nearly always close to unit length.
#[inline(always)]
fn renormalised<L: Lanes>(rotation: Quaternion<L>) -> Quaternion<L> {
    let square = dot(rotation, rotation);
    // The series for 1/√(1 + e), whose next term is under 10⁻⁸ while e is under 1/80.
    let e = square - 1.0;
    let mut per_length = (e * -0.5 + 1.0) + (e * e) * (e * -0.3125 + 0.375);
    let is_far = e.abs().gt(0.0125);
    if is_far.any() {
        per_length = is_far.select(F::from(1.0) / square.sqrt(), per_length);
    }
    scaled(rotation, per_length)
}

#[inline(always)]
pub(crate) fn product<L: Lanes>([x, y, z, w]: Quaternion<L>, [i, j, k, r]: Quaternion<L>) -> Quaternion<L> {
    [
        w * i + x * r + y * k - z * j,
        w * j - x * k + y * r + z * i,
        w * k + x * j - y * i + z * r,
        w * r - x * i - y * j - z * k,
    ]
}

impl<L: Lanes> Pose<L> {
    /// The pose between two keys, on the agent's axis. Its rotation is not quite of unit length.
    #[inline(always)]
    fn between(keys: &Rows<'_, L, Key>, share: F<L>) -> Self {
        let a = keys.get();
        let b = keys.next();
        let rotation = [a.qx.lerp(b.qx, share), a.qy.lerp(b.qy, share), a.qz.lerp(b.qz, share), a.qw.lerp(b.qw, share)];
        Self { position: [F::zero(), a.height.lerp(b.height, share), F::zero()], rotation }
    }

    /// With the position that it has off the agent's axis, and for those that are `flying`.
    #[inline(always)]
    pub(crate) fn with_extras(mut self, bank: &Tables<'_>, cursor: &Cursor<L>, flying: M<L>) -> Self {
        if bank.shifted || flying.any() {
            let extra = extras(bank, cursor);
            self.position = [extra.pose_x, flying.select(extra.flying_height, self.position[1]), extra.pose_z];
        }
        self
    }

    #[inline(always)]
    fn at(bank: &Tables<'_>, cursor: &Cursor<L>, flying: M<L>) -> Self {
        let Self { position, rotation } = Self::between(&cursor.keys.rows(bank.keys), cursor.share);
        Self { position, rotation: renormalised(rotation) }.with_extras(bank, cursor, flying)
    }

    /// One clip's pose at a clock.
    #[inline(always)]
    pub(crate) fn of_clip(bank: &Tables<'_>, clip: I<L>, clock: D<L>, modes: PoseModes<L>) -> Self {
        Self::at(bank, &Playing::new(bank, clip).cursor(bank, clock), modes.flying).or_unextracted(
            bank,
            clip,
            clock,
            modes.unextracted,
        )
    }

    /// With M·G in place of G in `lanes`.
    #[inline(always)]
    pub(crate) fn or_unextracted(self, bank: &Tables<'_>, clip: I<L>, clock: D<L>, lanes: M<L>) -> Self {
        if lanes.any() { lanes.select(Self::unextracted(bank, &{ clip }, &{ clock }), self) } else { self }
    }

    /// M·G, from the keys that a root lock has not touched.
    #[cold]
    fn unextracted(bank: &Tables<'_>, clip: &I<L>, clock: &D<L>) -> Self {
        vectorised!(L, |bank, clip, clock| {
            let first = Rows::new(bank.cycles, *clip).get().unextracted;
            let playing = Playing { first, ..Playing::new(bank, *clip) };
            let cursor = playing.cursor(bank, *clock);
            let Self { position: [x, y, z], rotation } = Self::at(bank, &cursor, false.into());
            let motion = Sample::at(bank, &cursor);
            let origin = Vec2 { x: motion.at.x.to_f32(), z: motion.at.z.to_f32() } * playing.unit;
            let Vec2 { x, z } = origin + Vec2 { x, z }.turned(motion.yaw.rotor());
            let half = (motion.yaw >> 1).rotor();
            Self { position: [x, y, z], rotation: product([F::zero(), half.sin, F::zero(), half.cos], rotation) }
        })
    }

    /// The first term of a weighted sum.
    #[inline(always)]
    pub(crate) fn weighted(&self, weight: F<L>) -> Self {
        let [x, y, z] = self.position;
        Self { position: [x * weight, y * weight, z * weight], rotation: scaled(self.rotation, weight) }
    }

    /// Adds a weighted pose, with its quaternion taken on the same side as `toward`.
    #[inline(always)]
    pub(crate) fn add(&mut self, other: &Self, weight: F<L>, toward: Quaternion<L>) {
        let signed = weight.flip((dot(toward, other.rotation) + 0.0).bits());
        for axis in 0..3 {
            self.position[axis] += other.position[axis] * weight;
        }
        for part in 0..4 {
            self.rotation[part] += other.rotation[part] * signed;
        }
    }

    #[inline(always)]
    pub(crate) fn normalised(&self) -> Self {
        let per_length = F::from(1.0) / dot(self.rotation, self.rotation).sqrt();
        Self { position: self.position, rotation: scaled(self.rotation, per_length) }
    }

    /// With what is left of an inertialized jump: x, y and z to add, and a quaternion less the identity to turn by.
    #[inline(always)]
    pub(crate) fn with_jump(&self, [dx, dy, dz, qx, qy, qz, qw]: [F<L>; 7]) -> Self {
        let [x, y, z] = self.position;
        Self { position: [x + dx, y + dy, z + dz], rotation: product([qx, qy, qz, qw + 1.0], self.rotation) }
            .normalised()
    }

    /// With another pose shown over it, by a weight from 0 to 1.
    #[inline(always)]
    pub(crate) fn under(&self, over: &Self, weight: F<L>) -> Self {
        let mut sum = over.weighted(weight);
        sum.add(self, F::from(1.0) - weight, over.rotation);
        sum.normalised()
    }

    /// Some agents' poses, from a block's output columns.
    #[inline(always)]
    pub(crate) fn read(agents: Group<L>, [x, y, z, i, j, k, r]: &[&mut [f32; BLOCK]; 7], is_flat: bool) -> Self {
        let mut position = [F::zero(), agents.get(y), F::zero()];
        if !is_flat {
            position[0] = agents.get(x);
            position[2] = agents.get(z);
        }
        Self { position, rotation: [agents.get(i), agents.get(j), agents.get(k), agents.get(r)] }
    }

    /// Writes them back. In a block that `is_flat`, x and z are zero and stay so.
    #[inline(always)]
    pub(crate) fn write(&self, agents: Group<L>, [x, y, z, i, j, k, r]: &mut [&mut [f32; BLOCK]; 7], is_flat: bool) {
        // The sign of a zero can depend on an agent's neighbours. Adding zero makes it positive.
        let [qx, qy, qz, qw] = self.rotation;
        agents.set_all([y, i, j, k, r], [self.position[1] + 0.0, qx + 0.0, qy + 0.0, qz + 0.0, qw + 0.0]);
        if !is_flat {
            agents.set_all([x, z], [self.position[0] + 0.0, self.position[2] + 0.0]);
        }
    }
}

/// Poses as they are read between keys.
///
/// A key's pose lies beside its motion. Reading both at once saves fetching the key twice.
#[derive(Zeroable)]
#[repr(C, align(64))]
pub(crate) struct KeyPoses {
    height: [f32; BLOCK],
    rotation: [[f32; BLOCK]; 4],
}

impl KeyPoses {
    #[inline(always)]
    pub(crate) fn read<L: Lanes>(&mut self, run: Run<L>, keys: &Rows<'_, L, Key>, share: F<L>) {
        let pose = Pose::between(keys, share);
        run.set(&mut self.height, pose.position[1]);
        run.group().set_all(self.rotation.each_mut(), pose.rotation);
    }

    #[inline(always)]
    pub(crate) fn get<L: Lanes>(&self, run: Run<L>) -> Pose<L> {
        let [x, y, z, w] = &self.rotation;
        Pose {
            position: [F::zero(), run.get(&self.height), F::zero()],
            rotation: renormalised([run.get(x), run.get(y), run.get(z), run.get(w)]),
        }
    }
}

impl<L: Lanes> Select<L> for Pose<L> {
    #[inline(always)]
    fn select(mask: M<L>, yes: Self, mut no: Self) -> Self {
        for axis in 0..3 {
            no.position[axis] = mask.select(yes.position[axis], no.position[axis]);
        }
        for part in 0..4 {
            no.rotation[part] = mask.select(yes.rotation[part], no.rotation[part]);
        }
        no
    }
}
