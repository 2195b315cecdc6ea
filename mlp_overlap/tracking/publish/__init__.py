"""Decides what each run holds."""
