"""A job folder, read and checked, and its steps as `StreamingJob`s."""
