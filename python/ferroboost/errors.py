"""The engine's failures. A wrong type is a `TypeError`, a lack of memory a `MemoryError`, and a file an `OSError`."""


class Error(Exception):
    """The base of those below. By itself, a fault in the library: please report it."""


class ArgumentError(Error, ValueError):
    """An argument is out of range or of the wrong length."""


class ParameterError(Error, ValueError):
    """A parameter is unknown, malformed, out of range or at odds with another."""


class DataError(Error, ValueError):
    """The data holds a value that can't be used."""


class FormatError(Error, ValueError):
    """Stored bytes are cut, altered or of another kind."""


class UnsupportedError(Error, ValueError):
    """The request is understood, but this version can't honour it."""


class ShapeError(Error, ValueError):
    """Sizes or nesting don't fit together."""


class PatternError(Error, ValueError):
    """A sparse matrix stores other positions than the operation needs."""


class GraphError(Error, ValueError):
    """The modules of a graph are not joined in a way that can run."""


class StateError(Error, RuntimeError):
    """The call needs another to come first, or can't be made now."""


class GroupError(Error, RuntimeError):
    """Another worker has failed, has gone, can't be reached or is not making the same calls."""
