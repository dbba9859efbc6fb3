"""The DFT, and the cosine transforms and Fourier filters that are built on it."""
