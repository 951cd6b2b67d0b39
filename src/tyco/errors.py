"""What tyco raises and warns about."""


class InputError(ValueError):
    """Data or an option that cannot be used. The message names the cause and the place."""


class NotFittedError(InputError, AttributeError):
    """A model was used before `fit`."""


class NoGroupsError(InputError, AttributeError):
    """Groups or typicality were asked of a model that has none."""


class ModelFileError(InputError):
    """A file that is not a whole, unaltered model in a format that this release reads."""


class TooLargeError(InputError):
    """A job that would pass a memory budget. The message gives the estimate."""


class DataWarning(UserWarning):
    """Rows were skipped or overridden. The message gives the count and the first place."""
