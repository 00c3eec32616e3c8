"""An exception for each kind of error. Each is also the built-in exception that fits it."""


class Error(Exception):
    """Anything that rootstep refuses. The message gives the place, the cause and often the remedy."""

    # Tracebacks and pickles name the public module, and not this one.
    __module__ = "rootstep"

    def __init_subclass__(cls) -> None:
        if cls.__module__ == __name__:
            cls.__module__ = "rootstep"


class InvalidArgumentError(Error, ValueError):
    """A value is out of range, not finite, or does not fit the others."""


class UnknownAgentError(Error, LookupError, ValueError):
    """An agent id is stale, or was never issued by this crowd."""


class UnknownClipError(Error, LookupError, ValueError):
    """A clip's name or index is not in the bank."""


class InvalidDataError(Error, ValueError):
    """A file or byte string is malformed or damaged."""


class UnsupportedError(Error):
    """The data is sound, but is of a version or kind that this build cannot read."""


class LimitError(Error):
    """A documented limit was passed, or memory could not be had."""


class FileError(Error, OSError):
    """The operating system refused a read or write."""
