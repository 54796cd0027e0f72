"""Prints the two columns that `columns` would give, as a script of one's own would."""

import sys

import pyarrow.parquet

for batch in pyarrow.parquet.ParquetFile(sys.argv[1]).iter_batches(columns=["symbol", "volume"]):
    rows = zip(batch["symbol"].to_pylist(), batch["volume"].to_pylist(), strict=True)
    sys.stdout.writelines(f"{symbol}\t{volume}\n" for symbol, volume in rows)
