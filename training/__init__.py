"""From stored views to a trained dwell model."""
