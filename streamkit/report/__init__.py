"""Turning events and results into words for people."""
