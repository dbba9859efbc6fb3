"""Where results go: running a call as one program, `out=`, and plans."""
