"""Listing, opening and renaming files. No other package touches a job's inputs or outputs."""
