"""Look into a trained pipeline: reports and neighbours."""
