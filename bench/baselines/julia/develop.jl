# Adds the repository and Test to the active project. Neither needs a registry, so none is downloaded.
using Pkg

ENV["JULIA_PKG_SERVER"] = ""
empty!(Pkg.Registry.DEFAULT_REGISTRIES)
Pkg.offline(true)
Pkg.develop(path=ARGS[1], io=devnull)
Pkg.add("Test", io=devnull)
