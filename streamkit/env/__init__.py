"""What `streamkit env` sets up: a folder that looks like a Hadoop installation, and the variables that select it."""
