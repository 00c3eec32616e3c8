//! What is true of every sound crowd. Snapshots from outside are held to it, and a host can ask for it.

use std::ops::RangeInclusive;

use super::Crowd;
use super::families::chain;
use crate::bank::Bank;
use crate::error::{Error, Result};
use crate::feature::{AgentSettings, Checked, Fault, Store, require};
use crate::range::MAX_FACTOR;
use crate::store::{AgentId, AnyTable, BLOCK, BlockTables, Kind, Part, Role, Slots};

/// Far more than any run comes to. The difference of two such numbers still fits an `f32`.
const REALS: RangeInclusive<f64> = -1e30..=1e30;

/// Gives the first fault, with the number of its agent.
pub(crate) fn validate(store: &Store, slots: &Slots, bank: &Bank) -> Result<(), Fault> {
    if !slots.match_up(store) {
        return Err("its ids do not match its rows".to_owned());
    }
    let of_agent = |row: usize, fault: Fault| format!("agent {}: {fault}", store.columns.number[row]);
    for (role, column) in store.columns.each() {
        let bytes = &column.bytes()[..store.len() * column.item_size()];
        let row = match role {
            Role::Real => bytemuck::cast_slice::<_, f64>(bytes).iter().position(|value| !REALS.contains(value)),
            Role::Output => bytemuck::cast_slice::<_, f32>(bytes).iter().position(|value| !value.is_finite()),
            Role::Whole | Role::Label | Role::Cache => None,
        };
        if let Some(row) = row {
            return Err(of_agent(
                row,
                "its transform, clock, rate, delta or pose is not finite, or is over 1e30".to_owned(),
            ));
        }
    }
    for (block, tables) in store.features.iter().enumerate() {
        for (name, table) in tables.each() {
            fields(name, table, store, slots).map_err(|(index, fault)| of_agent(block * BLOCK + index, fault))?;
        }
    }
    (0..store.len()).try_for_each(|row| agent(store, bank, row).map_err(|fault| of_agent(row, fault)))?;
    first_in_a_cycle(store, slots).map_or(Ok(()), |row| Err(of_agent(row, "it follows itself".to_owned())))
}

/// Checks that every number in a table is finite, and that every id is an agent's. Gives a fault with its index.
fn fields(name: &str, table: &dyn AnyTable, store: &Store, slots: &Slots) -> Result<(), (usize, Fault)> {
    for (part, index) in Part::all().flat_map(|part| table.agents(part).indices().map(move |index| (part, index))) {
        for (field, bits) in
            table.fields(part).iter().zip(table.read(index, part)).filter(|(field, _)| !field.is_scratch)
        {
            if field.kind.real(bits).is_some_and(|real| !real.is_finite()) {
                return Err((index, format!("the {} of its {name} is not finite", field.name)));
            }
            let id = AgentId::from_bits(bits);
            if field.kind == Kind::Agent && slots.row(id, store).is_none() {
                return Err((index, format!("the {} is {id:?}, but must be an agent", field.name)));
            }
        }
    }
    Ok(())
}

fn agent(store: &Store, bank: &Bank, row: usize) -> Result<(), Fault> {
    let columns = &store.columns;
    let (tables, index) = store.features_of(row);
    let agent = Checked { bank, tables, index, clip: columns.clip[row], clock: columns.clock[row] };
    agent.playhead(agent.clip, agent.clock)?;
    require(columns.rate[row].abs() <= MAX_FACTOR, "the rate", columns.rate[row], "within its limit")?;
    agent.check_features()
}

fn first_in_a_cycle(store: &Store, slots: &Slots) -> Option<usize> {
    // The follower whose walk first met each row, plus one.
    let mut met =
        vec![0; if store.features.iter().any(|tables| tables.link.used().is_some()) { store.len() } else { 0 }];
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
            let ((tables, index), [x, y, z]) = (agent.features(), agent.position());
            let free = agent.driver().is_none()
                && !tables.ignores_terrain(index)
                && tables.settings.get(index).is_none_or(|settings| settings.modes & AgentSettings::CONTROLLER == 0);
            let ground = self.world.terrain().filter(|_| free).map_or(y, |terrain| terrain.height(x, z));
            let norm = agent.pose().map_or(1.0, |pose| pose[3..].iter().map(|part| part * part).sum());
            require(y >= ground, "y", y, &format!("at least the terrain's {ground}"))
                .and_then(|()| require((norm - 1.0).abs() < 1e-4, "the pose quaternion's squared length", norm, "1"))
                .map_err(|fault| Error::data(format!("agent {}: {fault}", agent.number())))?;
        }
        Ok(())
    }
}
