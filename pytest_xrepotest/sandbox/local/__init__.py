"""The local sandbox: the host's toolchains, under bubblewrap where there is one."""
