"""What all analyses share: observations, intervals, corrections, base records and phrases.

Of its modules, `records`, `phrases` and `number_format` import neither SciPy nor pandas.
"""
