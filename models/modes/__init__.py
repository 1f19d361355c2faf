"""Reading modes: the measures, the mixture, and what is worked out from them."""
