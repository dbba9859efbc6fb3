"""The folder that `python -m jfft` puts on the path of the Python that runs the script."""
