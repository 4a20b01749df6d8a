"""LDDM (Mu, Ding and Tao, 2013). Read `reference` first, then `estimator` (Eq. 3-8) and `ensemble` (Eq. 9-10).

The other modules serve those equations: `spaces` and `cliques` with arrays, and `ties` with tolerances.
"""
