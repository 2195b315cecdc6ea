"""The one training loop, and the callbacks that measure it."""
