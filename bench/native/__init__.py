"""Plain runs of a repository's tests, with no driver, tracer or supervisor of ours.

Each language has a module of its name, with `results(checkout, traced) -> Iterable[OwnTest]`. That runs the language's
ordinary command, and gives each result the file and the name that the tracer gave its test. Results that share both,
such as one test's parameters, count as the worst of them.
"""
