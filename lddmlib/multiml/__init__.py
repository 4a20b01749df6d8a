"""Multi-ML (Wang and Li). `reference` is the paper, literally; `estimator` and `burg` are the code that runs."""
