raise RuntimeError("the conftest of the repository was loaded")
