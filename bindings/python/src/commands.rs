//! Commands.

use std::convert::identity;
use std::iter::repeat_n;

use pyo3::prelude::*;
use rootstep::{AgentId, Attach, Bank, Blend, ClipId, Move, Offset, Play, Settings, Spawn, Teleport, Transform, Warp};

use crate::arguments::{Arguments, Keyword, agents, clip_ids, with_keywords};
use crate::arrays::{Array, Object, column};
use crate::crowd::{Crowd, bits};
use crate::errors::{Result, invalid};

impl Crowd {
    /// The whole of a command: builds its arguments, and hands them to `apply`.
    pub fn command<A: Send>(
        &self,
        ids: &Object<'_>,
        apply: fn(&mut rootstep::Crowd, &[AgentId], &[A]) -> rootstep::Result<()>,
        build: impl Fn(Arguments<'_, ()>) -> Result<Arguments<'_, A>>,
    ) -> Result {
        let (py, ids) = (ids.py(), agents(ids)?);
        self.change_with(
            py,
            |bank| Ok(build(Arguments::new(Some(ids.len()), bank))?.all),
            |crowd, arguments| Ok(apply(crowd, &ids, &arguments)?),
        )
    }

    /// A command that takes nothing but ids.
    pub fn plain_command(
        &self,
        ids: &Object<'_>,
        apply: fn(&mut rootstep::Crowd, &[AgentId]) -> rootstep::Result<()>,
    ) -> Result {
        let (py, ids) = (ids.py(), agents(ids)?);
        self.change(py, |crowd| Ok(apply(crowd, &ids)?))
    }
}

fn blend(bank: &Bank, clips: &[ClipId], weights: &[f64], rates: &[f64]) -> Result<Blend> {
    let weighted: Vec<_> = clips.iter().copied().zip(weights.iter().copied()).collect();
    let mut blend = Blend::new(&weighted)?;
    for (index, (&clip, &rate)) in clips.iter().zip(rates).enumerate() {
        if clips[..index].iter().zip(rates).any(|(&earlier, &its_rate)| earlier == clip && its_rate != rate) {
            let name = bank.clip(clip)?.name();
            return Err(invalid(format!("{name:?} is given two rates, but a blend plays each clip once")));
        }
        blend = blend.rate(clip, rate);
    }
    Ok(blend)
}

fn blends<'a>(
    new: Arguments<'a, ()>,
    clips: &Object<'_>,
    weights: &Object<'_>,
    rates: Keyword<'_, '_>,
) -> Result<Arguments<'a, Blend>> {
    let bank = new.bank();
    let clips = Array::new("clips", clips)?;
    let Some(&width @ 1..) = clips.shape().last() else { return Err(invalid("`clips` must be a list of clips")) };
    let clips = clip_ids(&clips.of(&[width])?, bank)?;
    let weights = Array::new("weights", weights)?.of(&[width])?.reals()?;
    let rates = match rates {
        Some(rates) => Array::new("rates", rates)?.of(&[width])?.reals()?,
        None => vec![1.0; width],
    };
    new.zip("clips", &clips.chunks(width).collect::<Vec<_>>(), |(), clips| clips)?
        .zip("weights", &weights.chunks(width).collect::<Vec<_>>(), |clips, weights| (clips, weights))?
        .zip("rates", &rates.chunks(width).collect::<Vec<_>>(), |mix, rates| (mix, rates))?
        .try_map(|((clips, weights), rates)| blend(bank, clips, weights, rates))
}

fn set_user_data(crowd: &mut rootstep::Crowd, ids: &[AgentId], values: &[u64]) -> rootstep::Result<()> {
    let rows = ids.iter().map(|&id| crowd.row(id)).collect::<rootstep::Result<Vec<_>>>()?;
    rows.into_iter().zip(values.iter().cycle()).for_each(|(row, &value)| crowd.user_data_mut()[row] = value);
    Ok(())
}

#[pymethods]
impl Crowd {
    /// Makes room for this many more agents.
    fn reserve(&self, py: Python<'_>, additional: usize) -> Result {
        self.change(py, |crowd| Ok(crowd.reserve(additional)?))
    }

    /// Adds agents after the last row, and gives their ids: `count` of them, or as many as the arrays have rows.
    ///
    /// `number` is the stable number that keys the hash and the order of events; by default they count up from 0.
    #[pyo3(signature = (
        clip, *, count=None, clip_time=None, rate=None, position=None, heading=None, number=None, user_data=None
    ))]
    fn spawn<'py>(
        &self,
        clip: &Object<'py>,
        count: Option<usize>,
        clip_time: Keyword<'_, '_>,
        rate: Keyword<'_, '_>,
        position: Keyword<'_, '_>,
        heading: Keyword<'_, '_>,
        number: Keyword<'_, '_>,
        user_data: Keyword<'_, '_>,
    ) -> Result<Object<'py>> {
        let read = |bank: &Bank| {
            let plain = Arguments::new(count, bank).need("clip", clip, Spawn::new)?;
            let spawns = with_keywords!(plain, Spawn: clip_time, rate, position, heading, number, user_data);
            Ok((spawns.all, spawns.count))
        };
        let ids = self.change_with(clip.py(), read, |crowd, (all, count)| match all[..] {
            [shared] => Ok(bits(crowd.spawn(repeat_n(shared, count.unwrap_or(1)))?)),
            _ => Ok(bits(crowd.spawn(all)?)),
        })?;
        Ok(column(clip.py(), ids))
    }

    /// Removes agents, and fills their rows from the end. Their followers stay where they are.
    fn despawn(&self, ids: &Object<'_>) -> Result {
        self.plain_command(ids, rootstep::Crowd::despawn)
    }

    /// Reorders the rows so that agents of the same clip are neighbours. Ids and the hash stay the same.
    fn sort_by_clip(&self, py: Python<'_>) -> Result {
        self.change(py, |crowd| Ok(crowd.sort_by_clip()?))
    }

    /// Changes agents' settings. What is left out keeps its value.
    ///
    /// `velocity` (world axes) and `turn_rate` are added to root motion. With a `radius`, an agent stops at walls.
    /// `extraction` is "everything", "off", "ignore" or "montages-only"; `apply` is "owner" or "controller";
    /// `movement` is "walking", "falling", "flying" or "free". `time_scale` multiplies the seconds of each step, for
    /// everything that the agent does. `plant_feet` holds a walker's feet where they land, and sets them on the ground;
    /// its clips need a skeleton with legs.
    #[pyo3(signature = (
        ids, *, rate=None, scale=None, velocity=None, turn_rate=None, extraction=None, apply=None, movement=None,
        radius=None, step_height=None, time_scale=None, plant_feet=None
    ))]
    fn set(
        &self,
        ids: &Object<'_>,
        rate: Keyword<'_, '_>,
        scale: Keyword<'_, '_>,
        velocity: Keyword<'_, '_>,
        turn_rate: Keyword<'_, '_>,
        extraction: Keyword<'_, '_>,
        apply: Keyword<'_, '_>,
        movement: Keyword<'_, '_>,
        radius: Keyword<'_, '_>,
        step_height: Keyword<'_, '_>,
        time_scale: Keyword<'_, '_>,
        plant_feet: Keyword<'_, '_>,
    ) -> Result {
        self.command(ids, rootstep::Crowd::set, |new| {
            let moving = with_keywords!(new.start(Settings::new()), Settings: rate, scale, velocity, turn_rate);
            Ok(with_keywords!(moving, Settings: extraction, apply, movement, radius, step_height, time_scale, plant_feet))
        })
    }

    /// Changes your own number for agents.
    fn set_user_data(&self, ids: &Object<'_>, user_data: &Object<'_>) -> Result {
        self.command(ids, set_user_data, |new| new.need("user_data", user_data, identity))
    }

    /// Switches agents to a clip. It ends any blend, queued clip or warp of the old one, but not a montage.
    ///
    /// `then` follows a one-shot. `fade` is seconds of crossfade, and with `drop_outgoing` only the pose fades.
    /// In place of a fade, `inertialize` is the half-life with which the jump in velocity and pose decays.
    #[pyo3(signature = (ids, clip, *, clip_time=None, then=None, fade=None, drop_outgoing=None, inertialize=None))]
    fn play(
        &self,
        ids: &Object<'_>,
        clip: &Object<'_>,
        clip_time: Keyword<'_, '_>,
        then: Keyword<'_, '_>,
        fade: Keyword<'_, '_>,
        drop_outgoing: Keyword<'_, '_>,
        inertialize: Keyword<'_, '_>,
    ) -> Result {
        self.command(ids, rootstep::Crowd::play, |new| {
            let plays =
                with_keywords!(new.need("clip", clip, Play::new)?, Play: clip_time, fade, drop_outgoing, inertialize);
            plays.with("then", then, |play, next: Option<ClipId>| next.map_or(play, |next| play.then(next)))
        })
    }

    /// Sets agents' clip times, with no travel.
    fn seek(&self, ids: &Object<'_>, clip_time: &Object<'_>) -> Result {
        self.command(ids, rootstep::Crowd::seek, |new| new.need("clip_time", clip_time, identity))
    }

    /// Takes agents' clips to a time, without wrapping, and travels as they do on the way.
    fn advance(&self, ids: &Object<'_>, clip_time: &Object<'_>) -> Result {
        self.command(ids, rootstep::Crowd::advance, |new| new.need("clip_time", clip_time, identity))
    }

    /// Switches agents to a mix of up to four clips. `clips` and `weights` are each one row, or a row for each agent.
    ///
    /// A clip that is playing keeps its time, so this can be called every frame. `sync` loops the clips on one phase.
    /// `keep_speed` lengthens the mixed translation toward the mean of the clips' own. `rates`, shaped like
    /// `weights`, multiply the agent's rate for each clip, and may be negative.
    #[pyo3(signature = (ids, clips, weights, *, rates=None, sync=None, keep_speed=None, fade=None))]
    fn blend(
        &self,
        ids: &Object<'_>,
        clips: &Object<'_>,
        weights: &Object<'_>,
        rates: Keyword<'_, '_>,
        sync: Keyword<'_, '_>,
        keep_speed: Keyword<'_, '_>,
        fade: Keyword<'_, '_>,
    ) -> Result {
        self.command(ids, rootstep::Crowd::blend, |new| {
            Ok(with_keywords!(blends(new, clips, weights, rates)?, Blend: sync, keep_speed, fade))
        })
    }

    /// Adds `by`, in world axes, and `turn` to agents' transforms, as far as walls and terrain let them.
    #[pyo3(signature = (ids, *, by=None, turn=None))]
    fn move_by(&self, ids: &Object<'_>, by: Keyword<'_, '_>, turn: Keyword<'_, '_>) -> Result {
        self.command(ids, rootstep::Crowd::move_by, |new| Ok(with_keywords!(new.start(Move::new()), Move: by, turn)))
    }

    /// Sets agents' transforms, through any wall, and clears their visual offsets. What is left out keeps its value.
    #[pyo3(signature = (ids, *, position=None, heading=None))]
    fn teleport(&self, ids: &Object<'_>, position: Keyword<'_, '_>, heading: Keyword<'_, '_>) -> Result {
        self.command(ids, rootstep::Crowd::teleport, |new| {
            Ok(with_keywords!(new.start(Teleport::new()), Teleport: position, heading))
        })
    }

    /// Sets agents' transforms to what you have decided, after a step under `apply="controller"`.
    fn write_back(&self, ids: &Object<'_>, position: &Object<'_>, heading: &Object<'_>) -> Result {
        self.command(ids, rootstep::Crowd::write_back, |new| {
            let positions = new.need("position", position, identity)?;
            positions.and("heading", heading, |position, heading| Transform { position, heading })
        })
    }

    /// Changes how agents' visible roots keep some of their authored motion. What is left out keeps its value.
    ///
    /// `translation` and `rotation` are "hold", "accumulate", "interpolate", "release", "lock-consume", "lock-shrink"
    /// or "auto". Infinity lifts a limit. `height_half_life` smooths a walker's height, as on a stair, by up to
    /// `max_height`; 0 turns that off.
    #[pyo3(signature = (
        ids, *, translation=None, rotation=None, half_life=None, rotation_half_life=None, max_distance=None,
        max_angle=None, max_speed_ratio=None, height_half_life=None, max_height=None
    ))]
    fn offset(
        &self,
        ids: &Object<'_>,
        translation: Keyword<'_, '_>,
        rotation: Keyword<'_, '_>,
        half_life: Keyword<'_, '_>,
        rotation_half_life: Keyword<'_, '_>,
        max_distance: Keyword<'_, '_>,
        max_angle: Keyword<'_, '_>,
        max_speed_ratio: Keyword<'_, '_>,
        height_half_life: Keyword<'_, '_>,
        max_height: Keyword<'_, '_>,
    ) -> Result {
        self.command(ids, rootstep::Crowd::offset, |new| {
            let modes = with_keywords!(new.start(Offset::new()), Offset: translation, rotation);
            let heights = with_keywords!(modes, Offset: height_half_life, max_height);
            Ok(with_keywords!(heights, Offset: half_life, rotation_half_life, max_distance, max_angle, max_speed_ratio))
        })
    }

    /// Makes a window of each agent's montage, or else of its one-shot, end on a position, a heading or both.
    ///
    /// `window` is two clip times, by default the rest of the clip. `point`, in the agent's frame, is what is to land
    /// on the position. `max_stretch` is the most correction for each metre of authored path. With `relative_to`, an
    /// agent's id, the target is in that agent's frame and moves with it; 0 stands for the world.
    #[pyo3(signature = (
        ids, *, position=None, heading=None, window=None, point=None, max_stretch=None, relative_to=None
    ))]
    fn warp(
        &self,
        ids: &Object<'_>,
        position: Keyword<'_, '_>,
        heading: Keyword<'_, '_>,
        window: Keyword<'_, '_>,
        point: Keyword<'_, '_>,
        max_stretch: Keyword<'_, '_>,
        relative_to: Keyword<'_, '_>,
    ) -> Result {
        self.command(ids, rootstep::Crowd::warp, |new| {
            let warps = with_keywords!(new.start(Warp::new()), Warp: position, heading, point, max_stretch);
            let warps = warps.with("relative_to", relative_to, |warp, anchor| match anchor {
                0 => warp,
                _ => warp.relative_to(AgentId::from_bits(anchor)),
            })?;
            warps.with("window", window, |warp, [from, to]: [f64; 2]| warp.window(from, to))
        })
    }

    /// Holds agents at an `offset` and `angle` in their drivers' frames. Chains are allowed, and cycles not.
    ///
    /// `sync` keeps the driver's phase, or its montage's. With `drives_owner`, the topmost agent of the chain moves so
    /// that this follower makes its own delta. A `free` follower walks about in its driver's frame, as on a deck.
    /// `fade` is the seconds over which it eases to its offset.
    #[pyo3(signature = (ids, driver, *, offset=None, angle=None, sync=None, drives_owner=None, free=None, fade=None))]
    fn attach(
        &self,
        ids: &Object<'_>,
        driver: &Object<'_>,
        offset: Keyword<'_, '_>,
        angle: Keyword<'_, '_>,
        sync: Keyword<'_, '_>,
        drives_owner: Keyword<'_, '_>,
        free: Keyword<'_, '_>,
        fade: Keyword<'_, '_>,
    ) -> Result {
        self.command(ids, rootstep::Crowd::attach, |new| {
            let plain = new.need("driver", driver, Attach::new)?;
            Ok(with_keywords!(plain, Attach: offset, angle, sync, drives_owner, free, fade))
        })
    }

    /// Lets followers go, where they are.
    fn detach(&self, ids: &Object<'_>) -> Result {
        self.plain_command(ids, rootstep::Crowd::detach)
    }
}
