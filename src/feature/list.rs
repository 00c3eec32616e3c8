//! What a feature tells the step, and all that follows from the list of features.

use super::{Block, Checked, Context, Fault, FeatureTables, Stage, Substep};
use crate::error::Result;
use crate::simd::Lanes;
use crate::store::Mask;
use crate::world::World;

/// The points of a substep at which a feature can act, in their order. `step::order` says what lies between them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Phase {
    /// Fill in the substep's [`Roles`](super::Roles).
    Prepare,
    /// End an agent's substep early, at a boundary such as the end of a fade.
    Cut,
    /// Change the delta in the agent's own frame.
    Animate,
    /// Replace it in world axes, or add to it.
    Adjust,
    /// Shorten or turn aside the movement that is asked for.
    Collide,
    /// Act on the movement that has been made.
    Settle,
    /// End what has run out, and begin what follows it.
    Boundary,
    /// Change the pose. This comes once, after the last substep.
    Pose,
}

/// Works on the agents of `Substep::agents` that have the feature.
///
/// An agent's result must never depend on its neighbours: work may be skipped only where it would change nothing.
pub(crate) type StageFn = fn(&mut Substep, &mut Block<'_>, &Context<'_>);

pub(crate) trait Feature {
    /// What a profile counts its `Animate`, `Adjust`, `Collide` and `Settle` stages as.
    const TIMED_AS: Stage = Stage::Apply;

    fn stage<L: Lanes>(_: Phase) -> Option<StageFn> {
        None
    }

    /// Whether a block needs it. This is asked only of the world's features, which have no table.
    fn applies(_: &FeatureTables, _: &World) -> bool {
        true
    }

    /// The agents whose motion has no closed form, and only converges as steps get shorter.
    fn converging(_: &FeatureTables, _: &World) -> Mask {
        Mask::NONE
    }

    /// Makes room for the rows that its stages may add, in whichever table.
    fn reserve_for_step(_: &mut FeatureTables, _: &World) -> Result<()> {
        Ok(())
    }

    /// Holds an agent that has a row to the feature's invariants. Every number is already known to be finite.
    fn check(&self, _: &Checked<'_>) -> Result<(), Fault> {
        Ok(())
    }
}

/// Some of the features in the list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FeatureSet(pub u32);

impl FeatureSet {
    #[inline(always)]
    pub(crate) const fn has(self, feature: Self) -> bool {
        self.0 & feature.0 != 0
    }

    #[inline(always)]
    pub(crate) const fn covers(self, other: Self) -> bool {
        other.0 & !self.0 == 0
    }
}

/// Runs a feature's stage for a phase, if it has one and is `in_use`.
#[inline(always)]
pub(super) fn run_stage<T: Feature, L: Lanes>(
    in_use: bool,
    phase: Phase,
    substep: &mut Substep,
    block: &mut Block<'_>,
    context: &Context<'_>,
) {
    let Some(stage) = T::stage::<L>(phase).filter(|_| in_use) else { return };
    stage(substep, block, context);
    context.lap(match phase {
        Phase::Prepare | Phase::Cut | Phase::Boundary => Stage::Schedule,
        Phase::Pose => Stage::Ground,
        _ => T::TIMED_AS,
    });
}

macro_rules! features {
    (world { $($world:ident: $world_type:ty,)* } tables { $($table:ident: $row:ty,)* }) => {
        /// A block's tables.
        #[derive(Default)]
        pub(crate) struct FeatureTables {
            $(pub $table: $crate::store::Table<$row>,)*
            pub family: link::FamilyMasks,
        }

        const _: () = {
            use $crate::error::Result;
            use $crate::simd::Lanes;
            use $crate::store::{AnyTable, BlockTables, Mask, Table};
            use $crate::world::World;

            #[allow(non_camel_case_types)]
            enum Bit { $($world,)* $($table,)* }

            #[allow(non_upper_case_globals)]
            impl FeatureSet {
                $(pub(crate) const $world: Self = Self(1 << Bit::$world as u32);)*
                $(pub(crate) const $table: Self = Self(1 << Bit::$table as u32);)*

                /// The features that a block uses.
                #[inline]
                pub(crate) fn of(tables: &FeatureTables, world: &World) -> Self {
                    let mut set = Self(0);
                    $(set.0 |= Self::$world.0 * u32::from(<$world_type>::applies(tables, world));)*
                    $(set.0 |= Self::$table.0 * u32::from(tables.$table.used().is_some());)*
                    set.0 |= Self::link.0 * u32::from(tables.family.held.any());
                    set
                }

                /// Runs their stages for a phase.
                #[inline(always)]
                pub(crate) fn run<L: Lanes>(
                    self,
                    phase: Phase,
                    substep: &mut Substep,
                    block: &mut Block<'_>,
                    context: &Context<'_>,
                ) {
                    $(list::run_stage::<$world_type, L>(self.has(Self::$world), phase, substep, block, context);)*
                    $(list::run_stage::<$row, L>(self.has(Self::$table), phase, substep, block, context);)*
                }

                /// Whether any of them has a stage for a phase.
                #[inline(always)]
                pub(crate) fn acts<L: Lanes>(self, phase: Phase) -> bool {
                    false $(|| self.has(Self::$world) && <$world_type>::stage::<L>(phase).is_some())*
                        $(|| self.has(Self::$table) && <$row>::stage::<L>(phase).is_some())*
                }
            }

            impl FeatureTables {
                /// What a profile counts each table's stages as, in the order of [`BlockTables::each`].
                #[cfg(feature = "lab")]
                pub(crate) const TIMED_AS: &[Stage] = &[$(<$row>::TIMED_AS),*];

                /// The agents that take a long step in short parts.
                pub(crate) fn converging(&self, world: &World) -> Mask {
                    let mut agents = Mask::NONE;
                    $(if <$world_type>::applies(self, world) {
                        agents |= <$world_type>::converging(self, world);
                    })*
                    agents $(| <$row>::converging(self, world))*
                }

                /// Makes room for the rows that a step may add to those that there is room for already.
                #[inline]
                pub(crate) fn reserve_for_step(&mut self, world: &World) -> Result<()> {
                    $(<$world_type>::reserve_for_step(self, world)?;)*
                    $(if self.$table.is_reserved() {
                        <$row>::reserve_for_step(self, world)?;
                    })*
                    Ok(())
                }

                /// Packs or unpacks each table, and asks for the lines that say where `next`'s entries are.
                #[inline]
                pub(crate) fn choose_layouts(&mut self, next: &Self) {
                    if false $(| self.$table.is_reserved())* {
                        $(self.$table.choose_layout();)*
                        $(next.$table.prefetch_layout();)*
                    }
                }
            }

            impl Checked<'_> {
                pub(crate) fn check_features(&self) -> Result<(), Fault> {
                    $(self.tables.$table.get(self.index).map_or(Ok(()), |row| row.check(self))?;)*
                    Ok(())
                }
            }

            impl BlockTables for FeatureTables {
                fn none() -> &'static Self {
                    static NONE: FeatureTables =
                        FeatureTables { $($table: Table::EMPTY,)* family: link::FamilyMasks::NONE };
                    &NONE
                }

                fn each(&self) -> impl Iterator<Item = (&'static str, &dyn AnyTable)> {
                    [$((stringify!($table), &self.$table as &dyn AnyTable)),*].into_iter()
                }

                fn each_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut dyn AnyTable)> {
                    [$((stringify!($table), &mut self.$table as &mut dyn AnyTable)),*].into_iter()
                }

                fn reserve_like(&mut self, source: &Self) -> Result<()> {
                    $(self.$table.reserve_like(&source.$table)?;)*
                    Ok(())
                }

                fn copy_agent(&mut self, to: usize, source: Option<&Self>, from: usize) {
                    $(self.$table.copy_agent(to, source.map(|source| &source.$table), from);)*
                    self.family.take_agent(to, source.unwrap_or(self).family.drivers.has(from));
                }

                fn copy_from(&mut self, source: &Self) {
                    $(self.$table.copy_from(&source.$table);)*
                    self.family = source.family;
                }
            }
        };
    };
}
pub(super) use features;
