"""The batch step, the Faust app that calls it, and re-scoring."""
