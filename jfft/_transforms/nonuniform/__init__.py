"""Non-uniform FFTs: types 1 and 2, an operator for fixed points, and type 3."""
