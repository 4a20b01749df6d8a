"""LDDM+, our extension of LDDM. Read `estimator` first, then `views`, `evidence`, `local` and `weights`."""
