"""All advice to users: before a run, during it, and after a failure."""
