"""The files of the ready English pipeline."""
