//! Putting the page together: its text, the run's description, the frames and the script.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Replay;
use crate::record::history::History;
use crate::record::relief::Relief;
use crate::record::{Header, buffered, svg};
use crate::wording::{counted, grouped};
use crate::world::Terrain;

const BODY: &str = include_str!("page/body.html");
const STYLE: &str = include_str!("page/style.css");
/// They share one scope. Each uses only those before it, until `main.js` starts the page.
const SCRIPTS: [&str; 12] = [
    include_str!("page/recording.js"),
    include_str!("page/playback.js"),
    include_str!("page/view.js"),
    include_str!("page/backdrop.js"),
    include_str!("page/map.js"),
    include_str!("page/explain.js"),
    include_str!("page/poses.js"),
    include_str!("page/figure.js"),
    include_str!("page/panel.js"),
    include_str!("page/pointer.js"),
    include_str!("page/controls.js"),
    include_str!("page/main.js"),
];

/// The most heights along a side of a picture of the terrain.
const RELIEF_SIDE: usize = 384;

pub(super) fn write(replay: Replay, header: &Header) -> io::Result<()> {
    let Replay { file, history, encoder, figures, walls_off, frames, .. } = replay;
    let mut description = describe(&history, header);
    description["dictionary"] = json!(encoder.dictionary);
    description["wallsOff"] = json!(walls_off);
    description["figures"] = figures.describe(header.skeletons.as_ref());
    // With no `<` in it, a name cannot close the element.
    let description = description.to_string().replace('<', "\\u003c");

    let title = svg::escape(&header.title);
    // The title goes in last, since it may hold anything.
    let body = BODY.replace("{summary}", &summary(&history, header.agents, frames)).replace("{title}", &title);
    let mut out = buffered(file);
    writeln!(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">")?;
    writeln!(out, "<title>{title}</title>\n<style>\n{STYLE}</style>\n{body}")?;
    writeln!(out, "<script type=\"application/json\" id=\"run\">{description}</script>")?;
    for frame in &history.frames {
        for (class, bytes) in [("samples", bytemuck::cast_slice(&frame.samples)), ("causes", &frame.causes[..])] {
            writeln!(out, "<script type=\"text/plain\" class=\"{class}\">{}</script>", BASE64_STANDARD.encode(bytes))?;
        }
    }
    writeln!(out, "<script>\n\"use strict\";\n{}</script>\n</html>", SCRIPTS.join("\n"))?;
    out.flush()
}

/// The run's size and length, and what the page has left out of it.
fn summary(history: &History, agents: u64, frames: u64) -> String {
    let [start, end] = [history.frames.first(), history.frames.last()].map(|frame| frame.map_or(0.0, |it| it.time));
    let steps = counted(frames.saturating_sub(1), "step");
    let whole = format!("{}, {:.2} s in {steps}.", counted(agents, "agent"), end - start);
    let shown = history.ids.iter().flatten().count() as u64;
    let some_agents = (shown < agents).then(|| format!("{} of the agents", grouped(shown)));
    let some_frames = (history.frames.len() as u64) < frames;
    let some_frames = some_frames.then(|| format!("one frame in {}", grouped(history.every)));
    let parts: Vec<_> = some_agents.into_iter().chain(some_frames).collect();
    if parts.is_empty() { whole } else { format!("{whole} This page holds {}.", parts.join(" and ")) }
}

/// The agents, the frames and the world, with positions taken from the history's origin.
fn describe(history: &History, header: &Header) -> Value {
    let world = &header.world;
    let walls = world.walls().iter().map(|&[x0, z0, x1, z1]| [history.local([x0, z0]), history.local([x1, z1])]);
    let bounds = history.bounds(header);
    json!({
        "origin": history.origin,
        "bounds": bounds,
        "palette": svg::PALETTE,
        "clipNames": header.clips,
        "clipsByUse": history.clips_by_use(header),
        // As text, since a script's numbers stop at 2⁵³.
        "ids": history.ids.iter().map(|id| id.map(|id| id.to_string())).collect::<Vec<_>>(),
        "frames": history.frames.iter().map(|frame| (frame.number, frame.time)).collect::<Vec<_>>(),
        "walls": walls.collect::<Vec<_>>(),
        "targets": header.targets.iter().map(|&target| history.local(target)).collect::<Vec<_>>(),
        "terrain": world.terrain().and_then(|terrain| describe_terrain(terrain, history, bounds)),
    })
}

/// A picture of all the terrain and, if that is much larger than the crowd's `bounds`, a finer one of those.
fn describe_terrain(terrain: &Terrain, history: &History, bounds: [[f64; 2]; 2]) -> Option<Value> {
    let side = |[low, high]: [[f64; 2]; 2]| (high[0] - low[0]).max(high[1] - low[1]);
    let widened = |[low, high]: [[f64; 2]; 2], by: f64| [low.map(|edge| edge - by), high.map(|edge| edge + by)];
    let points = [terrain.rows().next()?.len(), terrain.rows().len()];
    let far = [0, 1].map(|axis| terrain.origin()[axis] + (points[axis] - 1) as f64 * terrain.cell());
    let edges = [terrain.origin(), far];
    // Its outermost heights lie beyond the edges, so the page can stretch them outward.
    let whole = Relief::new(terrain, widened(edges, 0.01 * side(edges)), RELIEF_SIDE)?;
    let crowded = bounds.map(|[x, z]| [history.origin[0] + x, history.origin[2] + z]);
    let crowded = widened(crowded, 0.3 * side(crowded) + 2.0);
    let finer = (side(edges) > 1.5 * side(crowded)).then(|| Relief::new(terrain, crowded, RELIEF_SIDE)).flatten();
    let picture = |relief: Relief| {
        json!({
            "origin": history.local(relief.origin),
            "cell": relief.cell,
            "columns": relief.columns,
            "levels": BASE64_STANDARD.encode(relief.levels),
            "lowest": relief.lowest,
            "highest": relief.highest,
        })
    };
    let pictures: Vec<_> = std::iter::once(whole).chain(finer).map(picture).collect();
    Some(json!({ "edges": edges.map(|corner| history.local(corner)), "pictures": pictures }))
}
