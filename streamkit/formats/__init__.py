"""Files as Hadoop lists, splits, reads and writes them."""
