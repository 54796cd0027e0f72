"""Partitioning, sorting and merging records within a memory budget."""
