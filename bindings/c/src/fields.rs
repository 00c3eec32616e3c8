//! The arguments of bulk commands: each field is left out, shared by all agents, or given for each.

use std::cell::Cell;

use rootstep::{AgentId, ClipId};

use crate::crowd::RootstepCrowd;
use crate::pointers::{Growing, items, settings};
use crate::status::{Failure, ROOTSTEP_LIMIT, Result, RootstepStatus, call, invalid};

/// One argument of a command, for every agent. A vector is three doubles in a row.
#[repr(C)]
pub struct RootstepField<T> {
    /// The first agent's value, or null to leave the argument out.
    pub data: *const T,
    /// Bytes from one agent's value to the next. With 0, all get the first.
    pub stride: usize,
}

/// A value of the engine's that is read from one or more `T`.
pub(crate) trait Value<T>: Sized {
    unsafe fn read(data: *const T) -> Result<Self>;
}

macro_rules! values {
    ($($from:ty as $raw:ty => $value:ty: $convert:expr;)+) => {$(
        impl Value<$from> for $value {
            unsafe fn read(data: *const $from) -> Result<Self> {
                // SAFETY: valid by the crate's contract, and any bits are a value of the raw type.
                Ok($convert(unsafe { data.cast::<$raw>().read_unaligned() }))
            }
        }
    )+};
}

values! {
    f64 as f64 => f64: f64::from;
    f64 as [f64; 2] => [f64; 2]: <[f64; 2]>::from;
    f64 as [f64; 3] => [f64; 3]: <[f64; 3]>::from;
    u64 as u64 => u64: u64::from;
    u64 as u64 => AgentId: AgentId::from_bits;
    u32 as u32 => ClipId: ClipId::from_index;
    bool as u8 => bool: (|byte| byte != 0);
}

/// One agent's place in every field.
pub(crate) struct Row {
    index: usize,
    varies: Cell<bool>,
}

impl Row {
    /// Where this agent's value is, if the field is given.
    pub(crate) fn place<T>(&self, field: &RootstepField<T>) -> Option<*const T> {
        (!field.data.is_null()).then(|| {
            self.varies.set(self.varies.get() || field.stride != 0);
            field.data.wrapping_byte_add(self.index.wrapping_mul(field.stride))
        })
    }

    pub(crate) unsafe fn get<T, V: Value<T>>(&self, field: &RootstepField<T>) -> Result<Option<V>> {
        self.place(field).map(|place| V::read(place)).transpose()
    }

    pub(crate) unsafe fn need<T, V: Value<T>>(&self, name: &str, field: &RootstepField<T>) -> Result<V> {
        self.get(field)?.ok_or_else(|| invalid(format!("`{name}` is null, and cannot be left out")))
    }
}

/// Calls the builder's method of the same name for each field that is given.
macro_rules! with_fields {
    ($builder:expr, $row:ident, $fields:ident: $($field:ident),+) => {{
        let mut builder = $builder;
        $(if let Some(value) = $row.get(&$fields.$field)? {
            builder = builder.$field(value);
        })+
        builder
    }};
}
pub(crate) use with_fields;

/// An argument for each of `count` agents, or only one if no field varies.
pub(crate) fn arguments<A>(count: usize, build: impl Fn(&Row) -> Result<A>) -> Result<Vec<A>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    let mut row = Row { index: 0, varies: Cell::new(false) };
    let mut all = vec![build(&row)?];
    if row.varies.get() {
        all.try_reserve_exact(count - 1)
            .map_err(|_| Failure(ROOTSTEP_LIMIT, format!("no memory for {count} agents")))?;
        for index in 1..count {
            row.index = index;
            all.push(build(&row)?);
        }
    }
    Ok(all)
}

/// A copy of the caller's ids, which may be the crowd's own column and so may change under a command.
pub(crate) unsafe fn agents(ids: *const u64, count: usize) -> Result<Vec<AgentId>> {
    Ok(items("ids", ids, count)?.iter().copied().map(AgentId::from_bits).collect())
}

/// The whole of a command: reads its fields, builds its arguments and hands them to `apply`.
pub(crate) unsafe fn command<F: Growing, A>(
    (crowd, ids, count): (RootstepCrowd, *const u64, usize),
    (fields, size): (*const F, usize),
    apply: impl FnOnce(&mut rootstep::Crowd, &[AgentId], &[A]) -> rootstep::Result<()>,
    build: impl Fn(&Row, &F) -> Result<A>,
) -> RootstepStatus {
    call(|| {
        let (ids, fields) = (agents(ids, count)?, settings("command", fields, size)?);
        let arguments = arguments(count, |row| build(row, &fields))?;
        crowd.change(|crowd| Ok(apply(crowd, &ids, &arguments)?))
    })
}
