//! A well-formed GLB round any accessors, views and binary data, so that no time is lost on JSON's syntax.

#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use serde_json::{Value, json};

/// Usually small, and sometimes at the edge of what a number holds.
fn size(input: &mut Unstructured) -> Result<u64> {
    Ok(match input.arbitrary::<u8>()? {
        255 => input.arbitrary()?,
        254 => u64::MAX - u64::from(input.arbitrary::<u8>()?),
        253 => input.arbitrary::<u16>()?.into(),
        small => small.into(),
    })
}

fn component(input: &mut Unstructured) -> Result<u32> {
    input.choose(&[5126, 5120, 5121, 5122, 5123, 5125]).copied()
}

fn view(input: &mut Unstructured) -> Result<Value> {
    let mut view = json!({"buffer": 0, "byteOffset": size(input)?, "byteLength": size(input)?});
    match input.int_in_range(0..=2)? {
        0 => {}
        1 => view["byteStride"] = json!(size(input)?),
        _ => {
            let mut packed = view.clone();
            packed["mode"] = json!("ATTRIBUTES");
            packed["filter"] = json!(input.choose(&["NONE", "QUATERNION", "EXPONENTIAL"])?);
            packed["byteStride"] = json!(size(input)?);
            packed["count"] = json!(size(input)?);
            view["extensions"] = json!({"KHR_meshopt_compression": packed});
        }
    }
    Ok(view)
}

fn accessor(input: &mut Unstructured, kind: &str) -> Result<Value> {
    let mut accessor = json!({
        "type": kind, "componentType": component(input)?, "normalized": input.arbitrary::<bool>()?,
        "count": size(input)?, "byteOffset": size(input)?, "bufferView": input.choose(&[Some(0), Some(1), Some(2), None])?,
    });
    if input.arbitrary()? {
        accessor["sparse"] = json!({
            "count": size(input)?,
            "indices": {"bufferView": 1, "byteOffset": size(input)?, "componentType": component(input)?},
            "values": {"bufferView": 2, "byteOffset": size(input)?},
        });
    }
    Ok(accessor)
}

fn glb(mut input: Unstructured) -> Result<Vec<u8>> {
    let (path, kind) = *input.choose(&[("translation", "VEC3"), ("rotation", "VEC4"), ("scale", "VEC3")])?;
    let interpolation = input.choose(&["LINEAR", "STEP", "CUBICSPLINE"])?;
    let document = json!({
        "nodes": [{}],
        "buffers": [{}],
        "bufferViews": [view(&mut input)?, view(&mut input)?, view(&mut input)?],
        "accessors": [accessor(&mut input, "SCALAR")?, accessor(&mut input, kind)?],
        "animations": [{
            "samplers": [{"input": 0, "output": 1, "interpolation": interpolation}],
            "channels": [{"sampler": 0, "target": {"node": 0, "path": path}}],
        }],
    });
    let (text, data) = (document.to_string().into_bytes(), input.take_rest());
    let word = |value: usize| (value as u32).to_le_bytes();
    let length = word(28 + text.len() + data.len());
    Ok([&b"glTF"[..], &word(2), &length, &word(text.len()), b"JSON", &text, &word(data.len()), b"BIN\0", data].concat())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(glb) = glb(Unstructured::new(bytes)) {
        rootstep_fuzz::import("a.glb", &glb);
    }
});
