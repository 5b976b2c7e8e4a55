"""What `spacy train` uses: the reader, the plan of a run, schedules, optimizers."""
