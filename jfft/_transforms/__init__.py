"""The transforms at the top of `jfft`. Each checks its arguments and runs one program."""
