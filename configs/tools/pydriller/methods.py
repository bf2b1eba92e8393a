"""Prints a JSON object for each method that one commit changes."""

import json
import sys

from pydriller import Git


def main(repository: str, commit: str) -> None:
    for file in Git(repository).get_commit(commit).modified_files:
        for method in sorted(file.changed_methods, key=lambda method: method.start_line):
            path = file.new_path or file.old_path
            print(json.dumps({"path": path, "method": method.name, "complexity": method.complexity}))


if __name__ == "__main__":
    main(*sys.argv[1:])
