"""What a map or a reduce does to records. It knows nothing of scheduling."""
