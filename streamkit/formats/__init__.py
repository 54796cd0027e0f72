"""Hadoop's input and output formats. A format is given open files, and knows nothing of file systems."""
