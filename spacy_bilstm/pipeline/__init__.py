"""The pipeline components. Their factories are in `factories`."""
