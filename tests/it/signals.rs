//! What a command leaves behind when a signal ends it.

use std::ffi::c_int;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use libc::{SIG_DFL, SIG_IGN, SIGCONT, SIGHUP, SIGINT, SIGSTOP, SIGTERM};

use crate::run_folder::Folder;

const SIGNALS: [c_int; 3] = [SIGINT, SIGTERM, SIGHUP];

/// Starts a command with `action` for `signal`, whatever the test itself was started with.
fn start(folder: &Folder, line: &str, signal: c_int, action: libc::sighandler_t) -> Child {
    let mut command = folder.command(line);
    // SAFETY: `signal` may be called between fork and exec, and neither action is a handler.
    unsafe {
        command.pre_exec(move || {
            libc::signal(signal, action);
            Ok(())
        })
    };
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn send(child: &Child, signal: c_int) {
    // SAFETY: the call takes no pointer. The child has not been waited for, so the id is still its own.
    assert_eq!(unsafe { libc::kill(child.id() as libc::pid_t, signal) }, 0);
}

/// Any thread of a stopped process may take its signal as it wakes, while the main one finishes the command.
/// A running process takes it on the main thread, so that is where this sends it.
fn send_while_stopped(child: &Child, signal: c_int) {
    #[cfg(target_os = "linux")]
    // SAFETY: as for `send`. The main thread has the process's id.
    assert_eq!(unsafe { libc::syscall(libc::SYS_tgkill, child.id(), child.id(), signal) }, 0);
    #[cfg(not(target_os = "linux"))]
    send(child, signal);
}

/// The size of the largest hidden file, if there is one.
fn hidden_bytes(folder: &Folder) -> Option<u64> {
    let hidden = folder.names().into_iter().filter(|name| name.starts_with('.'));
    hidden.filter_map(|name| Some(folder.path(&name).metadata().ok()?.len())).max()
}

/// Runs the command, as often as it takes, until the signal reaches it while it has a temporary file of
/// `least_bytes`.
fn signal_while_writing(folder: &Folder, line: &str, signal: c_int, least_bytes: u64) -> ExitStatus {
    let deadline = Instant::now() + Duration::from_secs(120);
    let is_writing = || hidden_bytes(folder).is_some_and(|bytes| bytes >= least_bytes);
    while Instant::now() < deadline {
        let mut child = start(folder, line, signal, SIG_DFL);
        while child.try_wait().unwrap().is_none() {
            if is_writing() {
                send(&child, SIGSTOP);
                std::thread::sleep(Duration::from_millis(20));
                if is_writing() {
                    send_while_stopped(&child, signal);
                    send(&child, SIGCONT);
                    return child.wait().unwrap();
                }
                send(&child, SIGCONT);
            }
        }
        assert!(child.wait().unwrap().success(), "{line}");
    }
    panic!("{line}: never seen writing");
}

#[test]
fn a_signal_ends_a_command_that_is_writing_a_file_and_leaves_nothing_hidden() {
    for line in [
        "bake --builtin -o a.bank",
        "inspect --builtin --plot a.svg",
        "bench --scene move --agents 16 --frames 1 --seconds 0.001 --save a.json",
    ] {
        for signal in SIGNALS {
            let folder = Folder::new();
            assert_eq!(signal_while_writing(&folder, line, signal, 0).signal(), Some(signal), "{line}");
            assert_eq!(hidden_bytes(&folder), None, "{line}");
        }
    }
}

#[test]
fn every_signal_ends_a_recording_with_its_file_in_place() {
    let path: String = (0..100_000).map(|frame| format!("1 {frame} {frame} 0\n")).collect();
    for line in ["run --agents 3 --frames 1e12 --record a.csv", "follow path.txt --fps 1 --dt 0.01 --record a.csv"] {
        for signal in SIGNALS {
            let folder = Folder::new().with("path.txt", &path);
            assert_eq!(signal_while_writing(&folder, line, signal, 1).code(), Some(130), "{line}");
            assert_eq!(folder.names(), ["a.csv", "path.txt"]);
            assert!(!folder.rows("a.csv").is_empty());
        }
    }
}

#[test]
fn a_run_under_nohup_outlives_its_terminal() {
    let folder = Folder::new();
    let mut child = start(&folder, "run --agents 3 --frames 1e12 --record a.csv", SIGHUP, SIG_IGN);
    let mut wait_for_bytes = |least: u64| {
        while hidden_bytes(&folder).is_none_or(|bytes| bytes < least) {
            assert!(child.try_wait().unwrap().is_none(), "the run has ended");
            std::thread::sleep(Duration::from_millis(2));
        }
        send(&child, SIGHUP);
    };
    wait_for_bytes(1);
    wait_for_bytes(hidden_bytes(&folder).unwrap() + 1_000_000);
    send(&child, SIGTERM);
    assert_eq!(child.wait().unwrap().code(), Some(130));
}
