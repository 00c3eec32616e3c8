//! A scenario's `[world]` table.

use super::document::{Table, Value};
use super::misplaced;
use crate::error::Result;
use crate::world::{Terrain, World};

pub(super) const KEYS: &[&str] = &["gravity", "walls", "terrain"];

pub(super) fn read(table: Table) -> Result<World> {
    table.allow("[world]", KEYS, misplaced)?;
    let mut world = World::new();
    if let Some(gravity) = table.get("gravity") {
        world = gravity.blame(world.with_gravity(gravity.real()?))?;
    }
    if let Some(walls) = table.get("walls") {
        let segments = walls.list()?.into_iter().map(|wall| wall.parts(["x0", "z0", "x1", "z1"]));
        world = walls.blame(world.with_walls(&segments.collect::<Result<Vec<_>>>()?))?;
    }
    if let Some(terrain) = table.optional("terrain", Value::table)? {
        world = world.with_terrain(read_terrain(terrain)?);
    }
    Ok(world)
}

fn read_terrain(table: Table) -> Result<Terrain> {
    table.allow("the terrain", &["origin", "cell", "heights"], misplaced)?;
    let origin = table.optional("origin", |origin| origin.parts(["x", "z"]))?.unwrap_or_default();
    let cell = table.require("cell")?.real()?;
    let rows = table.require("heights")?.list()?;
    let heights = rows.iter().map(|row| row.reals()).collect::<Result<Vec<_>>>()?;
    let ragged = heights.iter().position(|row| row.len() != heights[0].len());
    Terrain::new(origin, cell, &heights).map_err(|error| error.at(ragged.map_or(table.line, |row| rows[row].line())))
}
