//! What is true of every sound crowd. Snapshots from outside are held to it, and a host can ask for it.

use super::Crowd;
use super::families::chain;
use super::slots::Slots;
use crate::bank::{Bank, ClipId};
use crate::error::{Error, Result};
use crate::range::{MAX_FACTOR, MAX_METRES, MAX_SPEED};
use crate::store::{BLOCK, Drive, Layer, Role, Side, SteerRow, Store, WarpRow};

/// A field, and what is wrong with it.
type Fault = String;

fn require(holds: bool, field: &str, value: impl std::fmt::Display, rule: &str) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(format!("{field} is {value}, but must be {rule}")) }
}

/// Past this, the square of a number would not fit an `f32`.
const MAX_STATE: f64 = 1e18;

fn bounded(field: &str, values: &[f32], limit: f64) -> Result<(), Fault> {
    values.iter().try_for_each(|value| require(f64::from(value.abs()) <= limit, field, value, "within its limit"))
}

/// Gives the first fault, with the number of its agent.
pub(super) fn validate(store: &Store, slots: &Slots, bank: &Bank) -> Result<(), Fault> {
    if !slots.match_up(store) {
        return Err("its ids do not match its rows".to_owned());
    }
    let of_agent = |row: usize, fault: Fault| format!("agent {}: {fault}", store.columns.number[row]);
    for (role, column) in store.columns.each() {
        let bytes = &column.bytes()[..store.len() * column.item_size()];
        let row = match role {
            Role::Real => bytemuck::cast_slice::<_, f64>(bytes).iter().position(|value| !value.is_finite()),
            Role::Output => bytemuck::cast_slice::<_, f32>(bytes).iter().position(|value| !value.is_finite()),
            Role::Whole | Role::Label => None,
        };
        if let Some(row) = row {
            return Err(of_agent(row, "its transform, clock, rate, delta or pose is not finite".to_owned()));
        }
    }
    for (block, side) in store.sides.iter().enumerate() {
        if let Some(seat) = side.each().find_map(|table| table.not_finite()) {
            return Err(of_agent(block * BLOCK + seat, "the state of one of its features is not finite".to_owned()));
        }
    }
    (0..store.len()).try_for_each(|row| agent(store, slots, bank, row).map_err(|fault| of_agent(row, fault)))?;
    first_in_a_cycle(store, slots).map_or(Ok(()), |row| Err(of_agent(row, "it follows itself".to_owned())))
}

fn playhead(bank: &Bank, clip: i32, clock: f64) -> Result<(), Fault> {
    let clip = bank.clip(ClipId(clip)).map_err(|error| error.message().to_owned())?;
    require((0.0..=clip.track().length()).contains(&clock), "a clock, in keys,", clock, "inside its clip")
}

fn agent(store: &Store, slots: &Slots, bank: &Bank, row: usize) -> Result<(), Fault> {
    let (columns, (side, seat)) = (&store.columns, store.side(row));
    playhead(bank, columns.clip[row], columns.clock[row])?;
    require(columns.rate[row].abs() <= MAX_FACTOR, "the rate", columns.rate[row], "within its limit")?;
    mix(bank, side, seat, columns.clip[row])?;
    steering(bank, side, seat)?;
    if let Some(queue) = side.queue.get(seat) {
        playhead(bank, queue.clip, 0.0)?;
    }
    if let Some(montage) = side.montage.get(seat) {
        playhead(bank, montage.clip, montage.clock)?;
        let fits = montage.length == bank.view(ClipId(montage.clip)).span() && montage.speed >= 0.0;
        require(
            fits && montage.fade_in >= 0.0 && montage.fade_out >= 0.0,
            "a montage's length",
            montage.length,
            "its clip's",
        )?;
    }
    if let Some(drive) = side.drive.get(seat) {
        let least = drive.scale.min(drive.radius).min(drive.step_height);
        require(least >= 0.0, "a scale, radius or step height", least, "at least zero")?;
        bounded("a scale or radius", &[drive.scale, drive.radius], MAX_FACTOR)?;
        bounded("a velocity", &[drive.velocity_x, drive.velocity_y, drive.velocity_z, drive.turn_rate], MAX_SPEED)?;
    }
    if let Some(inertia) = side.inertia.get(seat) {
        require(inertia.half_life >= 1e-7, "a half-life", inertia.half_life, "positive")?;
        bounded("a transition's state", bytemuck::cast_slice(std::slice::from_ref(inertia)), MAX_STATE)?;
    }
    if let Some(offset) = side.offset.get(seat) {
        let least = offset.decay.min(offset.rotation_decay).min(offset.max_distance).min(offset.max_yaw);
        require(least >= 0.0, "an offset's decay or limit", least, "at least zero")?;
        bounded("an offset or its decay", &[offset.x, offset.z, offset.decay, offset.rotation_decay], MAX_STATE)?;
    }
    if let Some(warp) = side.warp.get(seat) {
        let montage = side.montage.get(seat).map(|montage| montage.clip);
        require(
            montage.is_some() == (warp.flags & WarpRow::MONTAGE != 0),
            "a warp's flags",
            warp.flags,
            "of the clip that shows",
        )?;
        playhead(bank, montage.unwrap_or(columns.clip[row]), warp.to)?;
        require((0.0..=warp.to).contains(&warp.from), "a window's start", warp.from, "before its end")?;
        bounded("a warp's point", &[warp.point_x, warp.point_y, warp.point_z], MAX_FACTOR)?;
        bounded("a warp's target", &[warp.x, warp.y, warp.z].map(|part| part as f32), MAX_METRES)?;
    }
    if let Some(link) = side.link.get(seat) {
        bounded("a follower's offset or delta", &[link.x, link.y, link.z, link.dx, link.dy, link.dz], MAX_FACTOR)?;
        require(
            slots.row(link.driver(), store).is_some(),
            "the driver",
            format_args!("{:?}", link.driver()),
            "an agent",
        )?;
    }
    Ok(())
}

fn steering(bank: &Bank, side: &Side, seat: usize) -> Result<(), Fault> {
    let (steer, approach) = (side.steer.get(seat).copied().unwrap_or_default(), side.approach.get(seat));
    let fits =
        (0..=SteerRow::APPROACH).contains(&steer.mode) && (steer.mode == SteerRow::APPROACH) == approach.is_some();
    require(fits, "the mode of steering", steer.mode, "one that it has the state for")?;
    let speeds =
        [steer.speed, steer.velocity_x, steer.velocity_z, steer.turn_rate, steer.outgoing_turn_rate, steer.curving];
    let most = speeds.into_iter().map(f32::abs).fold(0.0, f32::max);
    require(most <= 1e9 && steer.speed >= 0.0, "a wanted speed or turn rate", most, "within its limit")?;
    require(steer.x.abs().max(steer.z.abs()) <= MAX_METRES, "the wanted position", steer.x, "within its limit")?;
    let Some(approach) = approach else { return Ok(()) };
    require((0.0..=2.0).contains(&approach.stretch), "the stretch of its strides", approach.stretch, "from 0 to 2")?;
    let flags = approach.flags & !WarpRow::HEADING;
    require(flags == WarpRow::POSITION, "an approach's flags", approach.flags, "those of a new warp")?;
    [approach.left, approach.right].into_iter().try_for_each(|clip| playhead(bank, clip, 0.0))
}

fn mix(bank: &Bank, side: &Side, seat: usize, lead: i32) -> Result<(), Fault> {
    let layers = || side.layers.iter().filter_map(|table| table.get(seat));
    let count = side.layers.iter().take_while(|table| table.get(seat).is_some()).count();
    require(
        count == layers().count() && (count == 0 || side.mix.get(seat).is_some()),
        "the number of layers",
        count,
        "that of a mix",
    )?;
    let Some(mix) = side.mix.get(seat) else { return Ok(()) };
    require((0..=count as i32).contains(&mix.staying), "the number of wanted layers", mix.staying, "at most all")?;
    require(mix.fade_left >= 0.0 && mix.fade_rate >= 0.0, "the fade", mix.fade_left, "at least zero")?;
    require((0.0..=1.0).contains(&mix.phase), "the phase", mix.phase, "from 0 to 1")?;
    let lead = Layer {
        clip: lead,
        stride: mix.stride,
        from: mix.from,
        motion_from: mix.motion_from,
        to: mix.to,
        ..Layer::default()
    };
    let mut sums = [0.0; 3];
    for layer in layers().chain([&lead]) {
        playhead(bank, layer.clip, layer.clock)?;
        bounded("a layer's pace", &[layer.pace], MAX_STATE)?;
        let clip = bank.view(ClipId(layer.clip));
        let (first, count) = (clip.cycle().stride, 1 + if clip.has_footfalls() { clip.strides(true).len() } else { 0 });
        let own = layer.stride == Layer::FREE || (first..first + count as i32).contains(&layer.stride);
        require(own, "a stride", layer.stride, "its clip's")?;
        for (sum, weight) in sums.iter_mut().zip([layer.from, layer.motion_from, layer.to]) {
            require(weight >= 0.0, "a weight", weight, "at least zero")?;
            *sum += weight;
        }
    }
    sums.into_iter().try_for_each(|sum| require((sum - 1.0).abs() < 1e-4, "the sum of its weights", sum, "1"))
}

fn first_in_a_cycle(store: &Store, slots: &Slots) -> Option<usize> {
    // The follower whose walk first met each row, plus one.
    let mut met = vec![0; if store.sides.iter().any(|side| side.link.len() > 0) { store.len() } else { 0 }];
    (0..met.len()).find(|&start| {
        let walk = start as u32 + 1;
        let stop = chain(store, slots, start).find(|&row| met[row] != 0 || std::mem::replace(&mut met[row], walk) != 0);
        stop.is_some_and(|row| met[row] == walk)
    })
}

impl Crowd {
    /// Checks what is true of every sound crowd, and names the first agent and field of which it is not.
    ///
    /// Every number is finite, every clock inside its clip, every mix's weights add up to 1, every pose's quaternion
    /// has unit length, ids match rows, and links lead to live agents with no cycle. After a step, no agent that it
    /// moves is under the terrain, though a command such as `detach` or `write_back` can leave one there until the next.
    /// It takes about as long as twenty steps.
    pub fn check(&self) -> Result<()> {
        validate(&self.store, &self.slots, &self.bank).map_err(Error::data)?;
        for agent in self.agents() {
            let ((side, seat), [x, y, z]) = (agent.side(), agent.position());
            let free = agent.driver().is_none()
                && side.drive.get(seat).is_none_or(|drive| drive.modes & Drive::CONTROLLER == 0);
            let ground = self.world.terrain().filter(|_| free).map_or(y, |terrain| terrain.height(x, z));
            let norm = agent.pose().map_or(1.0, |pose| pose[3..].iter().map(|part| part * part).sum());
            require(y >= ground, "y", y, &format!("at least the terrain's {ground}"))
                .and_then(|()| require((norm - 1.0).abs() < 1e-4, "the pose quaternion's squared length", norm, "1"))
                .map_err(|fault| Error::data(format!("agent {}: {fault}", agent.number())))?;
        }
        Ok(())
    }
}
