"""Multi-ML (Wang and Li): `burg` holds the projections, `equations` the rest of the maths."""
