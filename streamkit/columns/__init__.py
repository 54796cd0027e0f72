"""Columns of byte strings, and records made of them. Nothing here makes a Python object for each row."""
