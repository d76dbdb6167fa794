"""Bogie and bearing faults from vibration."""
