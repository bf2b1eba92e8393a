"""Runs /bin/true so often on two HyperQueue workers, and prints the job's seconds and CPU seconds.

Its server listens on every interface, so start this in a network namespace of its own.
"""

import os
import sys
import time

from hyperqueue import Job
from hyperqueue.cluster import LocalCluster, WorkerConfig


def main(count: int) -> None:
    with LocalCluster() as cluster:
        for _ in range(2):
            cluster.start_worker(WorkerConfig(cores=1))
        client, job = cluster.client(), Job()
        for _ in range(count):
            job.program(["/bin/true"], stdout=None, stderr=None)
        started, cpu = time.monotonic(), sum(os.times()[:4])
        client.wait_for_jobs([client.submit(job)])
        print(time.monotonic() - started, sum(os.times()[:4]) - cpu)


if __name__ == "__main__":
    main(int(sys.argv[1]))
