"""The options that say where and how a study runs, as opposed to what it studies."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Options that every command takes beside the keys of a plan.

    Parameters
    ----------
    experiment_name
        The MLflow experiment to log to, created if need be.
    experiment_id
        The MLflow experiment to log to, by its id.
    run_name
        The name of the run in MLflow.
    resume
        Continue the run with this id, training nothing that was finished.
    workers
        Train on a local Dask cluster of this many processes.
    scheduler
        Train on the Dask cluster at this address.
    dry_run
        Show the settings and the amount of work, and stop.
    quiet
        Show no progress.
    """

    experiment_name: str | None = None
    experiment_id: str | None = None
    run_name: str | None = None
    resume: str | None = None
    workers: int | None = None
    scheduler: str | None = None
    dry_run: bool = False
    quiet: bool = False
