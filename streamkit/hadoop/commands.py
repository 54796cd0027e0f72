"""The names of the programs in a Hadoop installation."""

HADOOP_VERSION = "3.4.2"  # the release whose behaviour streamkit follows

TOOLS = ("hadoop", "hdfs", "mapred", "yarn")
DAEMON_SCRIPTS = (
    *(f"{action}-{what}.sh" for action in ("start", "stop") for what in ("dfs", "yarn", "mapred", "all")),
    *("hadoop-daemon.sh", "hadoop-daemons.sh", "yarn-daemon.sh", "yarn-daemons.sh", "mr-jobhistory-daemon.sh"),
)
