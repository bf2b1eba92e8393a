#!/bin/sh
# Adds up the values of each key. The lines come sorted by key.
awk -F'\t' 'NR > 1 && $1 != key { print key "\t" sum; sum = 0 } { key = $1; sum += $2 } END { print key "\t" sum }'
