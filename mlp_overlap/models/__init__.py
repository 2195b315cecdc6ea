"""Candidates, and the architectures that turn them into networks."""
