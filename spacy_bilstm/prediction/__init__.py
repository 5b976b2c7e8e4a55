"""Run a pipeline over files, on one core, on several, or on a cluster."""
