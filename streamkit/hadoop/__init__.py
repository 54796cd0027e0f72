"""Hadoop's vocabulary: flags, properties, classes, counters, key specs, and `StreamingJob`."""
