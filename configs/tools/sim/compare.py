"""Prints a JSON object for each clone that SIM finds between two folders, or inside one if they are the same."""

import json
import re
import subprocess
import sys

MATCH = re.compile(r"[ab]/(.+): line (\d+)-(\d+) *\|[ab]/(.+): line (\d+)-(\d+) *\[(\d+)\]")


def main(first: str, second: str) -> None:
    folders = [first] if first == second else ["-S", first, "|", second]
    command = ["sim_c", "-R", "-T", "-n", "-e", "-w", "2000", "-r", "50", *folders]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, errors="replace").stdout
    for match in MATCH.finditer(output):
        one, other = sorted((match[at], int(match[at + 1]), int(match[at + 2])) for at in (1, 4))
        names = ["file", "first_line", "last_line", "other_file", "other_first_line", "other_last_line", "tokens"]
        print(json.dumps(dict(zip(names, [*one, *other, int(match[7])], strict=True))))


if __name__ == "__main__":
    main(*sys.argv[1:])
