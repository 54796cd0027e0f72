"""Running a job's steps in order on any backend, with loops, resuming and publishing."""
