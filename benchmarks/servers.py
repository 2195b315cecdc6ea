"""What a slow server, a second worker and a longer plan cost.

python benchmarks/servers.py [latency] [workers] [memory]
"""

import sys
import time

from timing import PROJECT, command, scratch

sys.path.append(str(PROJECT))
from tests.integration.servers import MlflowServer, proxy


def latency(folder):
    def sweep_with(delay):
        with proxy(server.url, lambda *_: time.sleep(delay)) as url:
            return min(command("sweep", env={"MLFLOW_TRACKING_URI": url}).seconds for _ in range(2))

    with MlflowServer(folder) as server:
        near, far = sweep_with(0), sweep_with(0.05)
    print(
        f"Default sweep on a server: {near:.1f} s. "
        f"With 50 ms of latency: {far:.1f} s ({far / near - 1:+.0%})."
    )


def workers(folder):
    plan = ("--epochs", "20000", "--hidden-units", "5,10,20,50")
    one, two = (command("sweep", *plan, "--workers", count).seconds for count in (1, 2))
    print(f"One worker: {one:.0f} s. Two: {two:.0f} s ({one / two:.2f}×).")


def memory(folder):
    short = ("--epochs", "300")  # Memory does not depend on the epochs.
    layouts = ",".join(map(str, range(10)))
    one, ten = (command("sweep", *short, "--layout-seed", s).gigabytes for s in ("0", layouts))
    print(f"One layout: {one:.2f} GB. Ten: {ten:.2f} GB ({ten / one:.2f}×).")


if __name__ == "__main__":
    with scratch() as scratch_folder:
        for part in sys.argv[1:] or ("latency", "workers", "memory"):
            globals()[part](scratch_folder)
