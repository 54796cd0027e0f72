"""Compression codecs."""
