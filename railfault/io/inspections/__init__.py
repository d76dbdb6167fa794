"""An inspection car's exports, and an operator's limits."""
