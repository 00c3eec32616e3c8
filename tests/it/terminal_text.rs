//! Names from users' files reach a terminal as text, never as instructions.
#![cfg(unix)]

use serde_json::Value;

use crate::run_folder::Folder;

/// An escape sequence, line breaks, a tab, a C1 control, and marks that turn text round.
const NAME: &str = "a\u{1b}[2J\n\r\t\u{7f}\u{9b}\u{61c}\u{200f}\u{2028}\u{202e}\u{2067}z";
const SHOWN: &str = "a\u{fffd}[2J\u{fffd}\u{fffd}\u{fffd}\u{fffd}\u{fffd}\u{fffd}\u{fffd}\u{fffd}\u{fffd}\u{fffd}z";

fn folder() -> Folder {
    // The clip changes speed across its seam, so `check` has something to say of it.
    Folder::new()
        .with(&format!("{NAME}.csv"), "t,x,y,z,yaw_deg\n0,0,0,0,0\n0.5,0,0,0.1,0\n1,0,0,1.4,0\n")
        .with(&format!("{NAME}.txt"), "# framerate: 1\n1 0 0 0\n1 1 1 0\n")
        .with("path.txt", "# framerate: 1\n1 0 0 0\n1 1 1 0\n")
}

/// All that a command prints, with `NAME` and then `extension` as its last argument.
fn printed(folder: &Folder, line: &str, extension: &str) -> String {
    let done = folder.command(line).arg(format!("{NAME}{extension}")).output().unwrap();
    String::from_utf8([done.stdout, done.stderr].concat()).unwrap()
}

fn has_raw_controls(text: &str) -> bool {
    text.contains("[2J\n") || NAME.chars().filter(|&c| !c.is_ascii_graphic() && c != '\n').any(|c| text.contains(c))
}

#[test]
fn reports_and_errors_show_a_name_without_its_controls() {
    let folder = folder();
    for (line, extension, words) in [
        ("inspect --joints", ".csv", "joints of"),
        ("check", ".csv", "fix:"),
        ("run --agents 1", ".csv", "hash"),
        ("follow", ".txt", "foot slide"),
        ("follow path.txt --clips", ".csv", "foot slide"),
        ("bake --builtin -o", ".bank", "wrote"),
        ("run", ".missing", "error:"),
        ("run --scene", "", "invalid value"),
        ("stress", ".missing", "error:"),
        ("follow path.txt", "", "unexpected argument"),
    ] {
        let text = printed(&folder, line, extension);
        assert!(text.contains(words) && text.contains(SHOWN) && !has_raw_controls(&text), "{line}: {text:?}");
    }
}

#[test]
fn json_escapes_a_name_and_gives_it_back_whole() {
    let text = printed(&folder(), "run --agents 1 --json", ".csv");
    assert!(!has_raw_controls(&text), "{text:?}");
    let report = serde_json::Deserializer::from_str(&text).into_iter::<Value>().next().unwrap().unwrap();
    assert_eq!(report["scenario"], format!("{NAME}.csv"));
}
