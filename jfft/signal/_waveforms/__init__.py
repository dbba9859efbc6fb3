"""Test signals: sweeps, pulses and periodic waves."""
