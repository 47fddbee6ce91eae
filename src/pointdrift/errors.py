"""The error that users can act on."""


class InputError(ValueError):
    """Bad input or settings. The message names the file, the cause and the remedy."""
