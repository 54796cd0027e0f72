"""One script as a process: its folder, its variables, its pipes and its end."""
