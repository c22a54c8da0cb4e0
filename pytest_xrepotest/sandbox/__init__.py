"""Places to run untrusted tests: Docker's or Apptainer's containers, or the host's toolchains under bubblewrap."""
