"""What to run. Nothing here starts a process or imports numpy."""
