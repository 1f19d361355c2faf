class ModelError(Exception):
    """A model cannot be read, built or trained. The message names the cause and the remedy."""
