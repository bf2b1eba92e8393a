#!/bin/sh
# Prints "RELEASE EXTENSION<TAB>LINES" for each text file in the checkout $1, where $2 names the release.
git -C "$1" grep -I --count '[^[:space:]]' |
    RELEASE=$2 awk -F: '{ lines = $NF; sub(/:[0-9]+$/, ""); sub(/.*[.\/]/, ""); print ENVIRON["RELEASE"], $0 "\t" lines }'
