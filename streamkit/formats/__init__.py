"""Bytes as records, and records as bytes. A format is given open files, and knows no file system."""
