"""The backend that runs a job on this machine."""
