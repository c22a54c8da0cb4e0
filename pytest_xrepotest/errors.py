"""The errors that the harness raises on purpose."""


class XRepoTestError(Exception):
    """A fault whose message is complete without a traceback."""


class UsageError(XRepoTestError):
    """The user's options or files are wrong, or something they need is missing."""


class NothingToDo(XRepoTestError):
    """A task file is empty on purpose, as for a branch that changes no function. That is no failure."""


class NotApplied(XRepoTestError):
    """A diff does not fit the files that it names."""


class BadArchive(XRepoTestError):
    """An archive is damaged, too large, or would write outside its folder."""


class HarnessError(XRepoTestError):
    """The engine, an image, the endpoint or a repository failed. Never the model's fault."""

    #: Whether waiting may help. Other faults get one more attempt, at once.
    transient = False
    #: The `Usage` of a model call that failed, and is billed all the same.
    usage: object = None


class SandboxError(HarnessError):
    """A sandbox ended or stopped answering, or its engine did."""

    transient = True


class InstallFailed(HarnessError):
    """A repository's dependencies could not be installed. Other repositories may be fine."""


class Unrunnable(HarnessError):
    """No test of one task can run, whatever it says. Other tasks may be fine."""


class StorageError(HarnessError):
    """A result or a cache entry could not be written. Going on would lose work, so a run stops."""


class EndpointError(HarnessError):
    """A model call failed after its retries."""


class RunRefused(HarnessError):
    """No later call can succeed either, as with a wrong key, so a run stops."""


class RecordedFailure(HarnessError):
    """A replayed file holds a failed call in place of an answer. It says nothing about this run's health."""


class Halted(Exception):
    """The run has stopped, so what was waited for will never come."""


class BudgetSpent(Exception):
    """No more model calls may start. Answers that are already paid for can still be judged."""
