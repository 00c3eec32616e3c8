//! A buffer's address: embedded data, or a file that the caller lets us open. Never the network.

use std::fs;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::document::damaged;
use crate::error::{Error, ErrorKind, Result};
use crate::import::text::quoted;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Which files a glTF may refer to.
pub(in crate::import) enum Access {
    Nothing,
    /// Those in or below its own folder, and with `outside` any others.
    Folder {
        folder: PathBuf,
        outside: bool,
    },
}

/// The bytes of a `data:` address; none for any other.
pub(super) fn embedded(uri: &str) -> Option<Result<Vec<u8>>> {
    scheme(uri).filter(|scheme| scheme.eq_ignore_ascii_case("data"))?;
    Some(match uri.split_once(',') {
        Some((kind, data)) if kind.ends_with(";base64") => {
            BASE64.decode(data.trim()).map_err(|cause| damaged(format!("its base64 is wrong: {cause}")))
        }
        Some((_, data)) => Ok(percent_decoded(data)),
        None => Err(damaged("its embedded data has no comma")),
    })
}

impl Access {
    /// The real path of the ordinary file that an address names, if it may be opened.
    pub(super) fn resolve(&self, uri: &str) -> Result<PathBuf> {
        let path = self.locate(uri)?;
        let Self::Folder { folder, outside } = self else { return Err(leaves_folder(uri)) };
        let missing =
            |cause| Error::io(&path, &cause).with_help("keep the .bin file beside the .gltf, under this name");
        let target = fs::canonicalize(&path).map_err(missing)?;
        // A link can lead out of the folder as well as `..` can.
        if !outside && !target.starts_with(fs::canonicalize(folder).map_err(missing)?) {
            return Err(leaves_folder(uri));
        }
        if !target.is_file() {
            return Err(Error::data(format!("{} is not an ordinary file", quoted(uri))));
        }
        Ok(target)
    }

    /// The file that an address names. One that plainly leaves the folder is refused without touching the disk.
    pub(super) fn locate(&self, uri: &str) -> Result<PathBuf> {
        let refused = |why: &str| Error::new(ErrorKind::Unsupported, format!("{} {why}", quoted(uri)));
        let name = String::from_utf8_lossy(&percent_decoded(uri)).replace('\\', "/");
        if scheme(uri).is_some() || name.starts_with("//") {
            return Err(refused("is a URL, and none is ever opened")
                .with_help("put the buffer beside the file and refer to it by name, or export a .glb"));
        }
        let Self::Folder { folder, outside } = self else {
            return Err(refused("is another file").with_help("import it by its path, or embed its buffers"));
        };
        let depth = Path::new(&name).components().try_fold(0_usize, |depth, step| match step {
            Component::Normal(_) => Some(depth + 1),
            Component::CurDir => Some(depth),
            Component::ParentDir => depth.checked_sub(1),
            Component::RootDir | Component::Prefix(_) => None,
        });
        if depth.is_none() && !outside { Err(leaves_folder(uri)) } else { Ok(folder.join(name)) }
    }
}

fn leaves_folder(uri: &str) -> Error {
    Error::argument(format!("{} lies outside the file's folder", quoted(uri)))
        .with_help("move it beside the file, or if you trust the file allow it with --outside-buffers")
}

/// A single letter is a Windows drive, not a scheme.
fn scheme(uri: &str) -> Option<&str> {
    let is_scheme =
        |text: &&str| text.len() > 1 && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    uri.split_once(':').map(|(before, _)| before).filter(is_scheme)
}

fn percent_decoded(text: &str) -> Vec<u8> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let (mut rest, mut bytes) = (text.as_bytes(), Vec::new());
    while let [first, after @ ..] = rest {
        let escaped = match *rest {
            [b'%', high, low, ..] => digit(high).zip(digit(low)).map(|(high, low)| (16 * high + low) as u8),
            _ => None,
        };
        bytes.push(escaped.unwrap_or(*first));
        rest = if escaped.is_some() { &after[2..] } else { after };
    }
    bytes
}
