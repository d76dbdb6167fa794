"""Catenary defects from inspection curves."""
