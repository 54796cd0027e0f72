"""Running a job under each liberty (a choice that Hadoop may make in any way), and comparing the results."""
