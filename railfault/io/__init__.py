"""Readers for recordings, and saved models."""

from railfault._lazy import attach

__getattr__, __dir__, __all__ = attach(__name__, __file__)
