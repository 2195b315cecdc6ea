"""Hands training tasks to threads or a Dask cluster, and keeps their results on disk."""
