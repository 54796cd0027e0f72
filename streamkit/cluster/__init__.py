"""The backend that runs a job on Hadoop, through the user's own client commands."""
