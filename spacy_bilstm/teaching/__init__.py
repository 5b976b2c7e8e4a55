"""`spacy bilstm teach`: label text with a large model, to train a small one on.

transformers is imported only when a teacher is fitted, or a fitted one is loaded.
"""
