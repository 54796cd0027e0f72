"""Reading CSV, Parquet, ORC and RCFile as lines.

This package goes to a cluster's nodes, so it imports only the standard library, pyarrow and numpy, and keeps to
Python 3.8.
"""
