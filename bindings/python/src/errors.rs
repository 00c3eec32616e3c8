//! The engine's errors as the exceptions of `rootstep._errors`.

use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use rootstep::ErrorKind;

/// An engine error, which needs no interpreter until it is raised, or an exception.
pub enum Failure {
    Engine(rootstep::Error),
    Python(PyErr),
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

impl From<rootstep::Error> for Failure {
    fn from(error: rootstep::Error) -> Self {
        Self::Engine(error)
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self::Python(error)
    }
}

impl<T> From<std::sync::PoisonError<T>> for Failure {
    fn from(_: std::sync::PoisonError<T>) -> Self {
        PyRuntimeError::new_err("an earlier fault in rootstep left this object unusable").into()
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        let error = match failure {
            Failure::Engine(error) => error,
            Failure::Python(error) => return error,
        };
        let class = match error.kind() {
            ErrorKind::InvalidArgument => "InvalidArgumentError",
            ErrorKind::UnknownAgent => "UnknownAgentError",
            ErrorKind::UnknownClip => "UnknownClipError",
            ErrorKind::InvalidData => "InvalidDataError",
            ErrorKind::Unsupported => "UnsupportedError",
            ErrorKind::Limit => "LimitError",
            ErrorKind::Io => "FileError",
            _ => "Error",
        };
        raise(class, error.to_string())
    }
}

fn raise(class: &str, message: String) -> PyErr {
    Python::attach(|py| match py.import("rootstep._errors").and_then(|module| module.call_method1(class, (message,))) {
        Ok(exception) => PyErr::from_value(exception),
        Err(error) => error,
    })
}

pub fn invalid(message: impl Into<String>) -> Failure {
    raise("InvalidArgumentError", message.into()).into()
}

pub fn past_limit(message: impl Into<String>) -> Failure {
    raise("LimitError", message.into()).into()
}

pub fn wrong_type(message: impl Into<String>) -> Failure {
    PyTypeError::new_err(message.into()).into()
}
