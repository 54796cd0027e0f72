"""The same sum by key in DuckDB. The arguments are the table and the output."""

import sys

import duckdb

query = duckdb.sql(
    "select symbol, sum(volume) from query_table($1) group by symbol order by symbol", params=[sys.argv[1]]
)
query.write_csv(sys.argv[2], sep="\t", header=False)
