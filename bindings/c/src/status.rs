//! Status codes, the last error, and the guard that keeps panics on this side.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

use rootstep::ErrorKind;

/// How a call ended. Later versions may add codes.
pub type RootstepStatus = i32;

/// Success.
pub const ROOTSTEP_OK: RootstepStatus = 0;
/// A value is null, out of range, not finite, or does not fit the others.
pub const ROOTSTEP_INVALID_ARGUMENT: RootstepStatus = 1;
/// An agent id is stale, or was never issued by this crowd.
pub const ROOTSTEP_UNKNOWN_AGENT: RootstepStatus = 2;
/// A clip's name or index is not in the bank.
pub const ROOTSTEP_UNKNOWN_CLIP: RootstepStatus = 3;
/// A file or byte string is malformed or damaged.
pub const ROOTSTEP_INVALID_DATA: RootstepStatus = 4;
/// The data or the request is of a later version than this library.
pub const ROOTSTEP_UNSUPPORTED: RootstepStatus = 5;
/// A documented limit was passed, or memory could not be had.
pub const ROOTSTEP_LIMIT: RootstepStatus = 6;
/// The operating system refused a read or write.
pub const ROOTSTEP_IO: RootstepStatus = 7;
/// A handle is zero, has been freed, or is of another kind.
pub const ROOTSTEP_INVALID_HANDLE: RootstepStatus = 8;
/// The call does not fit the crowd's state: a step has begun and not finished, or has not begun.
pub const ROOTSTEP_WRONG_STATE: RootstepStatus = 9;
/// A fault in rootstep itself. The object that the call was changing can only be freed.
pub const ROOTSTEP_INTERNAL: RootstepStatus = 10;

#[derive(Debug)]
pub(crate) struct Failure(pub RootstepStatus, pub String);

pub(crate) type Result<T = ()> = std::result::Result<T, Failure>;

pub(crate) fn invalid(message: impl Into<String>) -> Failure {
    Failure(ROOTSTEP_INVALID_ARGUMENT, message.into())
}

impl From<rootstep::Error> for Failure {
    fn from(error: rootstep::Error) -> Self {
        let status = match error.kind() {
            ErrorKind::UnknownAgent => ROOTSTEP_UNKNOWN_AGENT,
            ErrorKind::UnknownClip => ROOTSTEP_UNKNOWN_CLIP,
            ErrorKind::InvalidData => ROOTSTEP_INVALID_DATA,
            ErrorKind::Unsupported => ROOTSTEP_UNSUPPORTED,
            ErrorKind::Limit => ROOTSTEP_LIMIT,
            ErrorKind::Io => ROOTSTEP_IO,
            _ => ROOTSTEP_INVALID_ARGUMENT,
        };
        Self(status, error.to_string())
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// Runs the body of an exported function.
pub(crate) fn call(body: impl FnOnce() -> Result) -> RootstepStatus {
    let outcome = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Failure(ROOTSTEP_INTERNAL, format!("a fault in rootstep: {}", cause.unwrap_or("no cause was given"))))
    });
    let Err(Failure(status, message)) = outcome else { return ROOTSTEP_OK };
    let message = CString::new(message.replace('\0', "\\0")).unwrap_or_default();
    // A call from a destructor may come after the thread's storage has gone. It still gets its status.
    let _ = LAST_ERROR.try_with(|last| last.replace(message));
    status
}

/// Why this thread's last failed call failed; empty if none has. It is valid until the thread's next failed call.
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_last_error() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// The library's version, such as "0.1.0".
#[unsafe(no_mangle)]
pub extern "C" fn rootstep_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::handles::Handle;
    use crate::world::RootstepWorld;

    #[test]
    fn a_panic_becomes_a_status_and_leaves_an_object_that_can_only_be_freed() {
        let world = RootstepWorld::issue(rootstep::World::new());
        assert_eq!(call(|| world.write(|_| panic!("row {}", 7))), ROOTSTEP_INTERNAL);
        assert_eq!(LAST_ERROR.with_borrow(Clone::clone).as_c_str(), c"a fault in rootstep: row 7");
        assert_eq!(call(|| world.read(|_| Ok(()))), ROOTSTEP_INTERNAL);
        assert_eq!(call(|| world.free()), ROOTSTEP_OK);
    }
}
