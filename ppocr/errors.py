"""Errors that a user can act on. The command line prints them without a traceback."""


class InputError(Exception):
    """Bad input. The message names the file or setting, and the cause."""


class ImageError(InputError):
    """An image, PDF or page that cannot be read."""
