//! The arguments of bulk commands: each is left out, shared by all agents, or given for each.

use pyo3::prelude::*;
use rootstep::{AgentId, Apply, Bank, ClipId, Extraction, Limb, Movement, OffsetMode};

use crate::arrays::{Array, Object};
use crate::errors::{Result, invalid, past_limit, wrong_type};

/// A keyword argument that may be left out.
pub type Keyword<'a, 'py> = Option<&'a Object<'py>>;

/// A value of the engine's that an array can hold one or many of.
pub trait Value: Copy {
    fn read(array: Array<'_>, bank: &Bank) -> Result<Vec<Self>>;
}

macro_rules! values {
    ($($type:ty: |$array:ident| $read:expr;)+) => {$(
        impl Value for $type {
            fn read($array: Array<'_>, _: &Bank) -> Result<Vec<Self>> {
                $read
            }
        }
    )+};
}

values! {
    f64: |array| array.of(&[])?.reals();
    [f64; 2]: |array| array.vectors();
    [f64; 3]: |array| array.vectors();
    bool: |array| array.of(&[])?.flags();
    u64: |array| array.of(&[])?.integers();
    AgentId: |array| agent_ids(array);
    Apply: |array| words(array);
    Extraction: |array| words(array);
    Limb: |array| words(array);
    Movement: |array| words(array);
    OffsetMode: |array| words(array);
}

impl Value for ClipId {
    fn read(array: Array<'_>, bank: &Bank) -> Result<Vec<Self>> {
        clip_ids(&array.of(&[])?, bank)
    }
}

impl Value for Option<ClipId> {
    fn read(array: Array<'_>, bank: &Bank) -> Result<Vec<Self>> {
        let read = |clip: &Object<'_>| (!clip.is_none()).then(|| clip_id(clip, bank)).transpose();
        array.of(&[])?.objects()?.iter().map(read).collect()
    }
}

fn words<W: std::str::FromStr<Err = rootstep::Error>>(array: Array<'_>) -> Result<Vec<W>> {
    let name = array.name;
    let read = |word: &Object<'_>| match word.extract::<&str>() {
        Ok(word) => Ok(word.parse()?),
        Err(_) => Err(wrong_type(format!("`{name}` must be a word, not {word:?}"))),
    };
    array.of(&[])?.objects()?.iter().map(read).collect()
}

fn agent_ids(array: Array<'_>) -> Result<Vec<AgentId>> {
    Ok(array.of(&[])?.integers()?.into_iter().map(AgentId::from_bits).collect())
}

pub fn agents(ids: &Object<'_>) -> Result<Vec<AgentId>> {
    agent_ids(Array::new("ids", ids)?)
}

fn clip_at(index: u64) -> Result<ClipId> {
    u32::try_from(index).map(ClipId::from_index).map_err(|_| invalid(format!("{index} is not the index of a clip")))
}

/// A clip from its name or its index.
pub fn clip_id(clip: &Object<'_>, bank: &Bank) -> Result<ClipId> {
    match (clip.extract::<&str>(), clip.extract()) {
        (Ok(name), _) => Ok(bank.find(name)?),
        (_, Ok(index)) if !clip.is_instance_of::<pyo3::types::PyBool>() => clip_at(index),
        _ => Err(wrong_type(format!("a clip is a name or an index from 0, not {clip:?}"))),
    }
}

pub fn clip_ids(array: &Array<'_>, bank: &Bank) -> Result<Vec<ClipId>> {
    if array.is(b"iu") {
        array.integers()?.into_iter().map(clip_at).collect()
    } else {
        array.objects()?.iter().map(|clip| clip_id(clip, bank)).collect()
    }
}

/// A command's arguments: one for all agents, until some field is given for each.
pub struct Arguments<'a, A> {
    pub all: Vec<A>,
    /// How many agents there are. A spawn may leave that to its first field that is given for each.
    pub count: Option<usize>,
    bank: &'a Bank,
}

impl<'a> Arguments<'a, ()> {
    pub fn new(count: Option<usize>, bank: &'a Bank) -> Self {
        Self { all: vec![()], count, bank }
    }

    pub fn start<A>(self, argument: A) -> Arguments<'a, A> {
        Arguments { all: vec![argument], count: self.count, bank: self.bank }
    }

    /// Starts from the field that the command cannot do without.
    pub fn need<V: Value, A>(
        self,
        name: &'static str,
        given: &Object<'_>,
        new: fn(V) -> A,
    ) -> Result<Arguments<'a, A>> {
        self.and(name, given, |(), value| new(value))
    }
}

impl<'a, A: Copy> Arguments<'a, A> {
    pub fn bank(&self) -> &'a Bank {
        self.bank
    }

    pub fn with<V: Value>(self, name: &'static str, given: Keyword<'_, '_>, set: impl Fn(A, V) -> A) -> Result<Self> {
        match given {
            Some(given) => self.and(name, given, set),
            None => Ok(self),
        }
    }

    pub fn and<V: Value, B>(
        self,
        name: &'static str,
        given: &Object<'_>,
        set: impl Fn(A, V) -> B,
    ) -> Result<Arguments<'a, B>> {
        let values = V::read(Array::new(name, given)?, self.bank)?;
        self.zip(name, &values, set)
    }

    pub fn try_map<B>(self, convert: impl Fn(A) -> Result<B>) -> Result<Arguments<'a, B>> {
        let all = self.all.into_iter().map(convert).collect::<Result<_>>()?;
        Ok(Arguments { all, count: self.count, bank: self.bank })
    }

    pub fn zip<V: Copy, B>(self, name: &str, values: &[V], set: impl Fn(A, V) -> B) -> Result<Arguments<'a, B>> {
        let (count, len) = match (self.count, values.len()) {
            (count, 1) => (count, self.all.len()),
            (Some(count), len) if count != len => {
                let help = "help: give one for all of them, or one for each";
                return Err(invalid(format!("`{name}` has {len} values for {count} agents\n  {help}")));
            }
            (_, len) => (Some(len), len),
        };
        let mut all = Vec::new();
        all.try_reserve_exact(len).map_err(|_| past_limit(format!("no memory for {len} agents")))?;
        all.extend(self.all.iter().cycle().zip(values.iter().cycle()).take(len).map(|(&old, &value)| set(old, value)));
        Ok(Arguments { all, count, bank: self.bank })
    }
}

/// Hands each keyword to the builder's method of the same name.
macro_rules! with_keywords {
    ($arguments:expr, $builder:ident: $($keyword:ident),+) => {
        $arguments$(.with(stringify!($keyword), $keyword, $builder::$keyword)?)+
    };
}
pub(crate) use with_keywords;
