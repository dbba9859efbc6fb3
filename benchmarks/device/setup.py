"""Prints what a reader of the report has to know about the machine."""

import importlib.metadata
import os

import jax

import jfft
from benchmarks.peers import CORES

PEERS = ("torch", "torchaudio", "librosa")


def main() -> None:
    versions = {each.name.lower(): each.version for each in importlib.metadata.distributions()}
    rows = {"cores": CORES, "backend": " ".join(jax.devices()[0].client.platform_version.split())}
    rows |= {name: versions.get(name, "absent") for name in PEERS}
    rows["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "")
    print("# jfft on this machine\n\n```")
    jfft.show_config()
    for label, value in rows.items():
        print(f"{label:<13}{value}")
    print("```")
    if jax.default_backend() == "cpu":
        print("\nJAX found no accelerator, so everything below ran on the CPU.")


if __name__ == "__main__":
    main()
