"""The commands of `hadoop fs` and `hdfs dfs`. They start quickly, so nothing heavy is imported until it is needed."""
