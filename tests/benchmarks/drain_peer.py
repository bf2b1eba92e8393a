"""Has drain3 mine the log that is named, with its default settings."""

import sys

from drain3 import TemplateMiner

miner = TemplateMiner()
with open(sys.argv[1], errors="replace") as log:
    for line in log:
        miner.add_log_message(line.rstrip())
