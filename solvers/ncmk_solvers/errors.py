"""The project's exceptions. Every message names a cause and a remedy."""


class NCMKError(Exception):
    """Base of every error that we raise on purpose."""


class InvalidInput(NCMKError, ValueError):
    """The data, a parameter or a file is wrong."""


class Unsupported(NCMKError, ValueError):
    """The chosen back end cannot take this model, form or option."""


class ProblemTooLarge(Unsupported):
    """The problem would not fit in memory on the chosen back end."""


class BackendUnavailable(NCMKError, RuntimeError):
    """The chosen back end is not installed."""
