"""Recursive filters, convolution and the removal of trends."""
