"""Places to run untrusted tests: containers, or the host's toolchains under bubblewrap."""
