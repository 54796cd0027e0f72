"""Running a job under each liberty that Hadoop may take, and comparing the results."""
