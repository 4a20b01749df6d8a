"""LDDMPlus, our extension of LDDM. Read `estimator` first; it says where each step lives."""
