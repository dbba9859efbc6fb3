"""Runs a call as one cached program, and writes its result into `out`."""
