"""Users' files to Docs."""
