"""The short-time DFT, and the primitives that are fused with it or work on its frames."""
