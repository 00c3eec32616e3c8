//! A block's step: the order of its stages, and the core stages that every agent goes through.
//!
//! Stages are generic over [`Lanes`](crate::simd::Lanes). None allocates, waits or does I/O.

mod apply;
mod followers;
mod ground;
mod lead;
mod order;
mod parts;
mod scratch;

pub(crate) use followers::{Followers, GROUP};
pub(crate) use order::{Cause, Decide, push, step, step_block, write_poses};
pub(crate) use parts::LONGEST_PART;
pub(crate) use scratch::Scratch;

use crate::feature::FeatureSet;

/// The sets of features that the core stages are compiled for. Each takes the smallest that will do for a block.
mod set {
    use super::FeatureSet;

    pub(super) const NONE: u32 = 0;
    /// Features that neither cut a step nor set agents apart, so that every lane takes part and needs no mask.
    pub(super) const OPEN: u32 = FeatureSet::settings.0
        | FeatureSet::terrain.0
        | FeatureSet::ground.0
        | FeatureSet::miss.0
        | FeatureSet::left_foot.0
        | FeatureSet::right_foot.0;
    /// Features that change only the clips' delta, and so leave `apply` no more to do than `OPEN` does.
    pub(super) const LAYERS: u32 = FeatureSet::mix.0
        | FeatureSet::inertia.0
        | FeatureSet::queue.0
        | FeatureSet::stopped.0
        | FeatureSet::outgoing.0
        | FeatureSet::reach.0;
    pub(super) const ALL: u32 = u32::MAX;
}
