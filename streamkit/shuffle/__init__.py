"""Bytes in, ordered bytes out, with no Python object for any record."""
