"""LDDM (Mu, Ding and Tao, 2013). Read `reference` first, then `vicinity`, `metric` and `vote`."""
