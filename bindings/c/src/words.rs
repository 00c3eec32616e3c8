//! The engine's enums as numbers. A C enum could hold a value that Rust's may not, so these are plain integers.

use rootstep::{Apply, Backend, EventKind, Extraction, Limb, Movement, OffsetMode, Playback};

use crate::fields::Value;
use crate::status::{Result, invalid};

/// Stands for no clip, and for no marker.
pub const ROOTSTEP_NONE: u32 = 0xFFFF_FFFF;

/// The widest back end that the processor has.
pub const ROOTSTEP_BACKEND_AUTO: u32 = 0;
/// One agent at a time.
pub const ROOTSTEP_BACKEND_SCALAR: u32 = 1;
/// Four at a time, on SSE2 or NEON.
pub const ROOTSTEP_BACKEND_PORTABLE: u32 = 2;
/// Eight at a time.
pub const ROOTSTEP_BACKEND_AVX2: u32 = 3;
/// Sixteen at a time.
pub const ROOTSTEP_BACKEND_AVX512: u32 = 4;

/// The clip starts again, carrying its travel over the seam.
pub const ROOTSTEP_PLAYBACK_LOOP: u32 = 0;
/// The clip stops at either end.
pub const ROOTSTEP_PLAYBACK_ONCE: u32 = 1;
/// The clip turns round at either end.
pub const ROOTSTEP_PLAYBACK_PING_PONG: u32 = 2;

/// Root motion leaves the pose and moves the agent.
pub const ROOTSTEP_EXTRACTION_EVERYTHING: u32 = 0;
/// Root motion stays in the pose.
pub const ROOTSTEP_EXTRACTION_OFF: u32 = 1;
/// Root motion leaves the pose and is dropped.
pub const ROOTSTEP_EXTRACTION_IGNORE: u32 = 2;
/// Root motion leaves the pose, but only a montage's moves the agent.
pub const ROOTSTEP_EXTRACTION_MONTAGES_ONLY: u32 = 3;

/// The step moves the agent.
pub const ROOTSTEP_APPLY_OWNER: u32 = 0;
/// The step only publishes the delta; the host resolves it and calls rootstep_write_back().
pub const ROOTSTEP_APPLY_CONTROLLER: u32 = 1;

/// The agent follows the terrain, or keeps its height if there is none.
pub const ROOTSTEP_MOVEMENT_WALKING: u32 = 0;
/// Gravity acts until the agent lands. Then it walks.
pub const ROOTSTEP_MOVEMENT_FALLING: u32 = 1;
/// The clip's change in height moves the agent.
pub const ROOTSTEP_MOVEMENT_FLYING: u32 = 2;
/// The clip moves the agent along every axis, and it meets neither walls nor ground.
pub const ROOTSTEP_MOVEMENT_FREE: u32 = 3;

/// The visual offset stays as it is.
pub const ROOTSTEP_OFFSET_HOLD: u32 = 0;
/// The visible root goes where the clip does.
pub const ROOTSTEP_OFFSET_ACCUMULATE: u32 = 1;
/// The offset accumulates while it decays.
pub const ROOTSTEP_OFFSET_INTERPOLATE: u32 = 2;
/// The offset only decays.
pub const ROOTSTEP_OFFSET_RELEASE: u32 = 3;
/// The offset gains the clip's delta.
pub const ROOTSTEP_OFFSET_LOCK_CONSUME: u32 = 4;
/// The offset gains as much of the clip's delta as brings it nearest to zero.
pub const ROOTSTEP_OFFSET_LOCK_SHRINK: u32 = 5;
/// The mode follows what the agent is doing.
pub const ROOTSTEP_OFFSET_AUTO: u32 = 6;

/// A loop crossed its seam, or a ping-pong turned round.
pub const ROOTSTEP_EVENT_LOOP: u32 = 0;
/// A one-shot or a montage reached its end.
pub const ROOTSTEP_EVENT_END: u32 = 1;
/// A marker was crossed.
pub const ROOTSTEP_EVENT_MARKER: u32 = 2;
/// A falling agent reached the ground.
pub const ROOTSTEP_EVENT_LANDED: u32 = 3;
/// A warp's window ended.
pub const ROOTSTEP_EVENT_ARRIVED: u32 = 4;

/// The left leg.
pub const ROOTSTEP_LIMB_LEFT_FOOT: u32 = 0;
/// The right leg.
pub const ROOTSTEP_LIMB_RIGHT_FOOT: u32 = 1;
/// The left arm.
pub const ROOTSTEP_LIMB_LEFT_HAND: u32 = 2;
/// The right arm.
pub const ROOTSTEP_LIMB_RIGHT_HAND: u32 = 3;

pub(crate) trait Word: Copy + PartialEq + 'static {
    const WHAT: &str;
    const CODES: &[(u32, Self)];

    fn from_code(code: u32) -> Result<Self> {
        let found = Self::CODES.iter().find(|&&(known, _)| known == code);
        found.map(|&(_, word)| word).ok_or_else(|| invalid(format!("{code} is not {}", Self::WHAT)))
    }

    fn code(self) -> u32 {
        Self::CODES.iter().find(|&&(_, word)| word == self).map_or(ROOTSTEP_NONE, |&(code, _)| code)
    }
}

macro_rules! words {
    ($type:ty, $what:literal: $($code:ident = $variant:ident),+) => {
        impl Word for $type {
            const WHAT: &str = $what;
            const CODES: &[(u32, Self)] = &[$(($code, Self::$variant)),+];
        }

        impl Value<u32> for $type {
            unsafe fn read(data: *const u32) -> Result<Self> {
                // SAFETY: valid by the crate's contract.
                Self::from_code(unsafe { data.read_unaligned() })
            }
        }
    };
}

words! {
    Backend, "a back end":
    ROOTSTEP_BACKEND_AUTO = Auto, ROOTSTEP_BACKEND_SCALAR = Scalar, ROOTSTEP_BACKEND_PORTABLE = Portable,
    ROOTSTEP_BACKEND_AVX2 = Avx2, ROOTSTEP_BACKEND_AVX512 = Avx512
}

words! {
    Playback, "a playback mode":
    ROOTSTEP_PLAYBACK_LOOP = Loop, ROOTSTEP_PLAYBACK_ONCE = Once, ROOTSTEP_PLAYBACK_PING_PONG = PingPong
}

words! {
    Extraction, "an extraction mode":
    ROOTSTEP_EXTRACTION_EVERYTHING = Everything, ROOTSTEP_EXTRACTION_OFF = Off,
    ROOTSTEP_EXTRACTION_IGNORE = Ignore, ROOTSTEP_EXTRACTION_MONTAGES_ONLY = MontagesOnly
}

words! {
    Apply, "a way to apply deltas":
    ROOTSTEP_APPLY_OWNER = Owner, ROOTSTEP_APPLY_CONTROLLER = Controller
}

words! {
    Movement, "a movement mode":
    ROOTSTEP_MOVEMENT_WALKING = Walking, ROOTSTEP_MOVEMENT_FALLING = Falling, ROOTSTEP_MOVEMENT_FLYING = Flying,
    ROOTSTEP_MOVEMENT_FREE = Free
}

words! {
    OffsetMode, "an offset mode":
    ROOTSTEP_OFFSET_HOLD = Hold, ROOTSTEP_OFFSET_ACCUMULATE = Accumulate,
    ROOTSTEP_OFFSET_INTERPOLATE = Interpolate, ROOTSTEP_OFFSET_RELEASE = Release,
    ROOTSTEP_OFFSET_LOCK_CONSUME = LockConsume, ROOTSTEP_OFFSET_LOCK_SHRINK = LockShrink,
    ROOTSTEP_OFFSET_AUTO = Auto
}

words! {
    EventKind, "a kind of event":
    ROOTSTEP_EVENT_LOOP = Loop, ROOTSTEP_EVENT_END = End, ROOTSTEP_EVENT_MARKER = Marker,
    ROOTSTEP_EVENT_LANDED = Landed, ROOTSTEP_EVENT_ARRIVED = Arrived
}

words! {
    Limb, "a limb":
    ROOTSTEP_LIMB_LEFT_FOOT = LeftFoot, ROOTSTEP_LIMB_RIGHT_FOOT = RightFoot,
    ROOTSTEP_LIMB_LEFT_HAND = LeftHand, ROOTSTEP_LIMB_RIGHT_HAND = RightHand
}
