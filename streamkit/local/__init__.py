"""Running a step on this machine: scheduling, retries, and examining a failure."""
