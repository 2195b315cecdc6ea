"""Optuna studies over trained curves, each replicate's choices, and the verdicts."""
