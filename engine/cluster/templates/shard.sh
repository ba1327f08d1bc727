#!/bin/sh
# One shard of a toymc run, in a scratch directory that serves as its run folder: "shard.sh INDEX".
mkdir -p parts toys shards
chmod +x toymc
# Parts that came along are only linked, so that they do not travel back.
for file in *.tally; do [ ! -e "$file" ] || ln -sf "../$file" parts/; done
for file in *.parquet *.arrow; do [ ! -e "$file" ] || ln -sf "../$file" toys/; done
./toymc run . --shard "$1/{{.Of}}" &
{{template "watch"}}

for file in parts/* toys/*; do [ ! -h "$file" ] || rm "$file"; done
rm -f parts/.draft-* toys/.draft-* shards/.draft-*
exit "$status"
