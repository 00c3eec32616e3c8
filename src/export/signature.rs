//! How our own files are told from a user's, so that a command may replace its earlier output and nothing else.

/// The command that wrote a file. Any program that saves the file again loses this.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signature {
    Export,
    Recording,
}

/// BVH has no comments, so ours are known by how they spell the zeros of their root's offset.
pub(super) const BVH_ROOT_OFFSET: &str = "OFFSET 0.00000 0.0 0.000";
pub(super) const USD_OPENING: &str = "#usda 1.0\n# Recorded by rootstep\n";
/// Where a GLB's JSON begins.
const GLB_JSON: usize = 20;

impl Signature {
    /// Reads the first bytes of a file.
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        if head.starts_with(b"glTF") {
            let json = head.get(GLB_JSON..)?;
            return [Self::Export, Self::Recording]
                .into_iter()
                .find(|by| json.starts_with(by.gltf_opening().as_bytes()));
        }
        if head.starts_with(b"HIERARCHY\n") {
            let offset = head.split(|&byte| byte == b'\n').nth(3)?;
            return (offset.trim_ascii() == BVH_ROOT_OFFSET.as_bytes()).then_some(Self::Export);
        }
        head.starts_with(USD_OPENING.as_bytes()).then_some(Self::Recording)
    }

    /// A glTF document up to the end of its `asset`.
    pub(super) fn gltf_opening(self) -> String {
        let command = match self {
            Self::Export => "export",
            Self::Recording => "--record",
        };
        format!(r#"{{"asset":{{"generator":"rootstep {command}","version":"2.0"}}"#)
    }
}
