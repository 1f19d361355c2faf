"""The failures that users are told of, without a traceback."""


class DwellError(Exception):
    """Something that the user can put right. The message is one line, and names the remedy."""


class NotFoundError(DwellError):
    """The site or article that was asked for does not exist."""


class ModelError(DwellError):
    """A model cannot be read, built or trained."""


class TooLittleDataError(ModelError):
    """There is not enough to learn from yet, or nothing new."""
