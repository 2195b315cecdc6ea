"""Reaches an MLflow store, and keeps what it has not yet taken."""
