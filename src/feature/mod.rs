//! What an agent may have besides one clip: a file for each feature, and the one list of them.
//!
//! A feature's file holds its row, its stages and its invariants. Growth, moves, the hash, snapshots, validation,
//! timers and the choice of kernel all follow from the list.

mod anchor;
mod approach;
mod check;
mod context;
mod facing;
mod fall;
mod feet;
mod height;
mod inertia;
mod ledges;
mod link;
mod list;
mod mix;
mod montage;
mod offset;
mod outgoing;
mod plane;
mod queue;
mod reach;
mod settings;
mod steer;
mod stopped;
mod substep;
mod terrain;
mod walls;
mod warp;

pub(crate) use anchor::Anchor;
pub(crate) use approach::ApproachRow;
pub(crate) use check::{Checked, Fault, require};
pub(crate) use context::{Context, Part, Stage, Timer};
pub(crate) use facing::FacingRow;
pub(crate) use fall::Fall;
pub(crate) use feet::PlantedFoot;
pub(crate) use height::HeightOffset;
pub(crate) use inertia::Inertia;
pub(crate) use link::Link;
pub(crate) use list::{Feature, FeatureSet, Phase};
pub(crate) use mix::{Fade, Layer, MAX_LAYERS, Mix, Mixer, Wanted, aligned, stride_at};
pub(crate) use montage::MontageRow;
pub(crate) use offset::{OffsetRow, Pending};
pub(crate) use outgoing::{Outgoing, OutgoingClip};
pub(crate) use plane::Plane;
pub(crate) use queue::Queue;
pub(crate) use reach::{LimbTarget, Reaching};
pub(crate) use settings::{AgentSettings, Controls};
pub(crate) use steer::{SteerColumns, SteerRow, leave_locomotion};
pub(crate) use stopped::StoppedMontage;
pub(crate) use substep::{Roles, Shift, Substep};
pub(crate) use warp::{Miss, WarpRow};

pub(crate) type Store = crate::store::Store<FeatureTables>;
pub(crate) type Block<'a> = crate::store::Block<'a, FeatureTables>;
pub(crate) type Blocks<'a> = crate::store::Blocks<'a, FeatureTables>;

// Within a phase, stages run in this order. Snapshots and the hash know a table by its name, so that must never change.
list::features! {
    world {
        walls: walls::Sliding,
        ledges: ledges::Ledges,
        terrain: terrain::Standing,
    }
    tables {
        anchor: Anchor,
        warp: WarpRow,
        mix: Mix,
        inertia: Inertia,
        stopped: StoppedMontage,
        montage: MontageRow,
        approach: ApproachRow,
        settings: AgentSettings,
        queue: Queue,
        fall: Fall,
        ground: Plane,
        link: Link,
        steer: SteerRow,
        facing: FacingRow,
        offset: OffsetRow,
        height: HeightOffset,
        pending: Pending,
        miss: Miss,
        outgoing: Outgoing,
        left_foot: PlantedFoot,
        right_foot: PlantedFoot,
        reach: Reaching,
    }
}
