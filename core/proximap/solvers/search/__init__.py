"""The search of `auto`: one loop that reduces a problem, tries starts, improves the best and polishes it.

`loop` is that loop, and `recipes` says what it uses on each kind of data.
"""
