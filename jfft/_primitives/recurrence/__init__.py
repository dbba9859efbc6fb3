"""Linear recurrences: recursive filters with fixed or time-varying coefficients."""
