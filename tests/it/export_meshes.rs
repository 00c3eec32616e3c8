//! The meshes that exported and recorded figures wear.

use glam::{DVec3, Mat4, Vec3};
use serde_json::{Value, json};

use crate::glb_reader::{Glb, assert_near};
use crate::run_folder::Folder;

/// Only an image's first bytes are looked at.
const IMAGE: &[u8] = b"\x89PNG and its pixels";

/// A rig in centimetres, under a node that scales it to metres. In a second its hips go 2 m along +Z, and its arm turns a
/// quarter about Z. The body's triangle has a corner on the hips, one on the arm, and one on both. A hat hangs on the arm.
fn hero() -> (Value, Vec<u8>) {
    let mut buffer = Vec::new();
    let mut views = Vec::new();
    let mut accessors = Vec::new();
    let mut add = |kind: &str, count: usize, numbers: &[f32]| {
        views.push(json!({ "buffer": 0, "byteOffset": buffer.len(), "byteLength": 4 * numbers.len() }));
        accessors.push(json!({ "bufferView": views.len() - 1, "componentType": 5126, "count": count, "type": kind }));
        buffer.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        accessors.len() - 1
    };
    let half = std::f32::consts::FRAC_1_SQRT_2;
    let inverse_binds = [100.0, 150.0].map(|height| Mat4::from_translation(Vec3::Y * -height).to_cols_array());
    let times = add("SCALAR", 2, &[0.0, 1.0]);
    let travel = add("VEC3", 2, &[0.0, 100.0, 0.0, 0.0, 100.0, 200.0]);
    let turn = add("VEC4", 2, &[0.0, 0.0, 0.0, 1.0, 0.0, 0.0, half, half]);
    let binds = add("MAT4", 2, inverse_binds.as_flattened());
    let corners = add("VEC3", 3, &[0.0, 100.0, 10.0, 40.0, 150.0, 0.0, 20.0, 150.0, 0.0]);
    let uvs = add("VEC2", 3, &[0.0, 0.0, 1.0, 0.0, 0.0, 1.0]);
    let joints = add("VEC4", 3, &[0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let weights = add("VEC4", 3, &[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.5, 0.5, 0.0, 0.0]);
    let brim = add("VEC3", 3, &[0.0, 0.0, 0.0, 5.0, 0.0, 0.0, 0.0, 5.0, 0.0]);
    let body = json!({ "POSITION": corners, "TEXCOORD_0": uvs, "JOINTS_0": joints, "WEIGHTS_0": weights });
    let document = json!({
        "asset": { "version": "2.0" },
        "buffers": [{ "uri": "hero.bin", "byteLength": buffer.len() }],
        "bufferViews": views,
        "accessors": accessors,
        "nodes": [
            { "name": "Rig", "scale": [0.01, 0.01, 0.01], "children": [1, 3] },
            { "name": "Hips", "translation": [0, 100, 0], "children": [2] },
            { "name": "Arm", "translation": [0, 50, 0], "children": [4] },
            { "name": "Body", "mesh": 0, "skin": 0 },
            { "name": "Hat", "mesh": 1, "translation": [0, 10, 0], "scale": [-2, 2, 2] },
            { "name": "Floor", "mesh": 1 },
        ],
        "skins": [{ "joints": [1, 2], "inverseBindMatrices": binds }],
        "meshes": [
            { "primitives": [{ "attributes": body, "material": 1 }] },
            { "primitives": [{ "attributes": { "POSITION": brim } }] },
        ],
        "materials": [{ "name": "unused" }, { "name": "cloth", "pbrMetallicRoughness": { "baseColorTexture": { "index": 1 } } }],
        "textures": [{}, { "source": 0 }],
        "images": [{ "uri": "cloth.png" }],
        "animations": [{
            "samplers": [{ "input": times, "output": travel }, { "input": times, "output": turn }],
            "channels": [
                { "sampler": 0, "target": { "node": 1, "path": "translation" } },
                { "sampler": 1, "target": { "node": 2, "path": "rotation" } },
            ],
        }],
    });
    (document, buffer)
}

fn folder_with(change: impl FnOnce(&mut Value)) -> Folder {
    let (mut document, buffer) = hero();
    change(&mut document);
    Folder::new().with("art/hero.gltf", document.to_string()).with("art/hero.bin", buffer).with("art/cloth.png", IMAGE)
}

/// The file, and the warnings.
fn exported(folder: &Folder, arguments: &str) -> (Glb, String) {
    let ran = folder.run(&format!("export {arguments} --root-bone -o out.glb"));
    assert_eq!(ran.code, 0, "{}", ran.err);
    (Glb::open(folder, "out.glb"), ran.err)
}

#[test]
fn a_skin_and_a_rigid_prop_move_as_in_their_source_and_keep_their_material() {
    let (glb, warnings) = exported(&folder_with(|_| {}), "art/hero.gltf");
    assert_eq!(warnings, "");
    let body = glb.skinned("Body", 1.0);
    assert_near(body[0], [0.0, 1.0, 2.1]);
    assert_near(body[1], [0.0, 1.9, 2.0]);
    assert_near(body[2], [0.1, 1.6, 2.0]);
    assert_near(glb.skinned("Hat", 1.0)[1], [-0.1, 1.4, 2.0]);
    // The hat's node reflects it, so its triangle is wound the other way.
    assert_eq!(glb.values(&glb.primitive("Hat")["indices"]).concat(), [0.0, 2.0, 1.0]);
    assert_eq!(glb.json["meshes"].as_array().unwrap().len(), 2);
    assert_eq!(
        glb.json["materials"],
        json!([{ "name": "cloth", "pbrMetallicRoughness": { "baseColorTexture": { "index": 0 } } }])
    );
    assert_eq!(glb.view(&glb.json["images"][0]["bufferView"]), IMAGE);
}

#[test]
fn a_skin_bends_as_it_was_bound_though_its_default_pose_is_another() {
    let bent = folder_with(|hero| hero["nodes"][2]["rotation"] = json!([0, 0, -0.6, 0.8]));
    assert_near(exported(&bent, "art/hero.gltf").0.skinned("Body", 1.0)[2], [0.1, 1.6, 2.0]);
}

#[test]
fn a_scenarios_mesh_is_found_from_its_folder_and_shared_by_its_agents() {
    let scenario =
        "frames = 1\nclip = [{ name = 'go', file = '../art/hero.gltf' }]\ngroup = [{ clip = 'go', count = 3 }]";
    let folder = folder_with(|_| {}).with("scenes/a.toml", scenario);
    folder.json("run scenes/a.toml --record crowd.glb");
    let glb = Glb::open(&folder, "crowd.glb");
    assert_near(glb.skinned("agent_2_mesh", 0.0)[1], [0.4, 1.5, 0.0]);
    assert_eq!(glb.primitive("agent_0_mesh"), glb.primitive("agent_2_mesh"));
}

#[test]
fn morph_targets_leave_their_default_shape() {
    let folder = folder_with(|hero| {
        let hat = &mut hero["meshes"][1];
        hat["primitives"][0]["targets"] = json!([hat["primitives"][0]["attributes"]]);
        hat["weights"] = json!([0.5]);
    });
    let (glb, warnings) = exported(&folder, "art/hero.gltf");
    assert!(warnings.contains("morph targets are left out"), "{warnings}");
    assert_near(glb.skinned("Hat", 0.0)[1], [-0.15, 1.6, 0.0]);
}

#[test]
fn an_image_outside_the_folder_is_read_only_if_that_is_allowed() {
    let folder = folder_with(|hero| hero["images"][0]["uri"] = "../far.png".into()).with("far.png", IMAGE);
    let (glb, warnings) = exported(&folder, "art/hero.gltf");
    assert!(warnings.contains("image 0 is left out: \"../far.png\" lies outside"), "{warnings}");
    assert!(glb.json["images"].is_null() && glb.json["materials"][0]["pbrMetallicRoughness"] == json!({}));
    assert_eq!(exported(&folder, "art/hero.gltf --outside-buffers").0.json["images"][0]["mimeType"], "image/png");
}

#[test]
fn a_mannequin_stands_in_for_a_mesh_that_cannot_be_had() {
    let draco = folder_with(|hero| {
        hero["meshes"][0]["primitives"][0]["extensions"] = json!({ "KHR_draco_mesh_compression": { "bufferView": 0 } });
        hero["accessors"][4].as_object_mut().unwrap().remove("bufferView");
    });
    let short = folder_with(|hero| hero["accessors"][7]["count"] = 2.into());
    let moved = folder_with(|_| {});
    moved.json("bake art/hero.gltf --skeleton -o a.bank");
    std::fs::remove_file(moved.path("art/hero.gltf")).unwrap();
    for (folder, input, cause) in [
        (draco, "art/hero.gltf", "it is compressed"),
        (short, "art/hero.gltf", "accessor 7 does not hold 3"),
        (moved, "a.bank", "no such file"),
    ] {
        let (glb, warnings) = exported(&folder, input);
        assert!(warnings.contains("a mannequin stands in") && warnings.contains(cause), "{warnings}");
        assert!(!glb.skinned("Mannequin", 0.0).is_empty());
    }
}

#[test]
fn the_mannequin_is_as_tall_as_its_figure_and_faces_outward() {
    let folder = Folder::new();
    let (glb, _) = exported(&folder, "--builtin --clip idle");
    let points = glb.skinned("Mannequin", 0.0);
    let [low, high] = [DVec3::min, DVec3::max].map(|pick| points.iter().copied().reduce(pick).unwrap());
    assert!(low.y.abs() < 0.03 && (high.y - 1.75).abs() < 0.05, "{low} {high}");
    // By the divergence theorem. An adult takes up about 70 litres, and the parts overlap.
    let corners = glb.values(&glb.primitive("Mannequin")["indices"]).concat();
    let volume = |[a, b, c]: [DVec3; 3]| a.dot(b.cross(c)) / 6.0;
    let litres: f64 =
        corners.as_chunks().0.iter().map(|triangle| 1e3 * volume(triangle.map(|at| points[at as usize]))).sum();
    assert!((55.0..100.0).contains(&litres), "{litres}");
}
