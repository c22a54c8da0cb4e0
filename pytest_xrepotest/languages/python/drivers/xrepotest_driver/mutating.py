"""Runs one answer against each mutant, in a fork of one process that never runs any of the answer's code.

The first trial has the function as written. It gives the limits, and the exceptions that are no crash.
The later the process forks, the less each trial repeats. So a mutant has one of these deliveries:

- `direct`: as `switch`, and the trial calls the test functions without pytest.
- `switch`: the repository is loaded, and the trial replaces the function's code.
- `file`: only pytest is loaded, and the trial imports the focal file.
- `fresh`: not even pytest is loaded, since it imports the focal file itself.

The driver reports those as `usual` once it has seen that trials get their own code and no other, and else stops.
"""

from __future__ import annotations

import gc
import importlib
import json
import linecache
import os
import signal
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from . import answer, audits, children, holdings, processes
from .channel import Channel
from .comparing import Comparison
from .focal import compiled
from .job import Job
from .judging import FOR_LATER_RUNS, unregister
from .switching import Switch
from .trial import Ending, Limits, Trial
from .watching import Errors, Target

if TYPE_CHECKING:
    from .stops import Stops

_STARTS_A_PROGRAM = ("os.system", "os.exec", "os.posix_spawn", "subprocess.Popen")
#: They only write to the log, which nobody reads in a trial.
_LOG_HOOKS = ("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish")


class Mutating:
    def __init__(self, job: Job, channel: Channel, privacy: holdings.Privacy) -> None:
        self._job, self._channel, self._privacy = job, channel, privacy
        self._target = Target(job.focal, *job.function)
        self._errors = Errors(self._target, job.answer)
        self._steps = self._errors.steps
        self._switch = Switch(job, self._target) if job.delivery in ("direct", "switch") else None
        self._elsewhere = Path(job.out, "raised")
        self._trial: Trial | None = None
        self._starts_programs = self._is_first = False

    def begin(self) -> None:
        holdings.silence()
        self._known = set(holdings.descriptors())
        self._steps.start()
        self._compile_quietly()
        if self._job.delivery == "fresh":
            self._branch(None)

    def before_repository(self, config: Any, stops: Stops) -> None:
        # It imports pytest, which must wait until now.
        from .outcomes import MutantOutcome

        unregister(config, *stops.for_judging)
        config.pluginmanager.register(MutantOutcome(self._conclude, self._errors.enter_test))
        self._code = answer.rewrite_once(self._job.answer, config)
        if self._switch:
            children.invite(self._job)
            audits.listen(["exec"], self._on_exec)
        elif self._trial is None:
            if self._job.may_load_early:
                answer.import_libraries(self._job.answer, [], only_standard=True)
            _trim(config)
            if self._steps.loads:
                self._give_up()
            self._branch(config)

    def before_answer(self, collector: Any) -> None:
        from .direct import Direct

        job, config = self._job, collector.config
        if job.original:
            Comparison(job, None).offer()
        if self._switch is None:
            return
        answer.import_libraries(job.answer, list(job.import_folders), only_standard=False)
        if job.may_load_early and not self._steps.loads:
            importlib.import_module(job.module)
        audits.forget(self._on_exec)
        is_unused = self._steps.loads == 1 and not self._steps.calls
        is_alone = not holdings.holds_more_than({*self._known, *holdings.Captures(config).files})
        if not (is_unused and is_alone and self._switch.take_original_out()):
            self._give_up()
        linecache.clearcache()
        _trim(config)
        direct = Direct(collector, self._code) if job.delivery == "direct" else None
        self._branch(config)
        if direct and (fate := direct.run(self._errors.enter_test)):
            self._conclude(fate)

    def finish(self) -> None:
        self._conclude("crash")

    def _branch(self, config: Any) -> None:
        """Returns in each child, and never in the parent."""
        captures, folder = holdings.Captures(config), str(Path.cwd())
        fork = processes.exact_fork() if self._switch else os.fork
        # It ends a trial that has used up its processor time.
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        given = self._job.usual
        limits, usual = (Limits(*given["limits"]), set(given["raised"])) if given else (Limits(self._job.timeout), None)
        self._privacy.set(is_private=True)
        # A collection in a child would copy every page that it looks at.
        gc.freeze()
        while (request := self._next_request()) is not None:
            if usual is None and not request.get("is_original"):
                # The sandbox has started this driver anew, for the trials that another one left.
                self._give_up()
            # Here this costs less than in the child, which must copy each page that it writes to.
            captures.renew()
            if self._switch:
                self._switch.turn_on(bytes.fromhex(request.pop("function")))
                self._steps.loads = 0
            trial = Trial(limits, fork)
            if trial.is_child:
                self._channel.close()
                self._privacy.set(is_private=False)
                os.chdir(folder)
                self._enter(trial, limits, is_first=usual is None)
                return
            ending = self._wait(trial)
            if usual is None:
                is_sound = ending.outcome == "survived"
                if self._switch and not (is_sound and ending.steps):
                    self._give_up()
                limits, usual = trial.limits_after(ending) if is_sound else limits, ending.raised
                self._channel.record("usual", json.dumps({"limits": limits, "raised": sorted(usual)}))
            is_caught_crash = ending.outcome == "assertion" and not ending.raised <= usual
            self._channel.record("outcome", '"crash"' if is_caught_crash else f'"{ending.outcome}"')
            del ending, trial
        os._exit(0)

    def _next_request(self) -> Any:
        self._channel.add("next")
        return json.loads(self._channel.read().partition(" ")[2] or "null")

    def _wait(self, trial: Trial) -> Ending:
        ending = trial.wait()
        if self._switch is None and self._elsewhere.is_file():
            ending.raised.update(self._elsewhere.read_text(errors="replace").splitlines())
            self._elsewhere.unlink()
        return ending

    def _enter(self, trial: Trial, limits: Limits, *, is_first: bool) -> None:
        self._trial = self._errors.notes = trial
        self._steps.most_steps, self._steps.on_excess = limits.steps, lambda: trial.finish("timeout", 0)
        if self._switch is None:
            children.invite(self._job, "errors", str(self._elsewhere))
            return
        self._is_first = is_first
        if is_first:
            audits.listen(_STARTS_A_PROGRAM, self._on_program)

    def _conclude(self, outcome: str) -> None:
        if self._trial is None:
            self._give_up()
        # Another load or another program would get the file, which need not hold this trial's code.
        uses_file = self._switch and self._is_first and (self._steps.loads or self._starts_programs)
        is_blind = outcome == "assertion" and not self._steps.is_intact()
        self._trial.finish("crash" if uses_file or is_blind else outcome, self._steps.steps)

    def _on_program(self, _event: str, _arguments: tuple[Any, ...]) -> None:
        self._starts_programs = True

    def _on_exec(self, _event: str, arguments: tuple[Any, ...]) -> None:
        """The repository's set-up could import every test file."""
        if self._trial is None and getattr(arguments[0], "co_filename", None) == self._job.answer:
            self._give_up()

    def _compile_quietly(self) -> None:
        """The clean run had the focal file's bytecode, so it met none of the compiler's warnings."""
        usual, target = SourceFileLoader.source_to_code, self._target

        def source_to_code(loader: Any, data: Any, path: Any, *arguments: Any, **named: Any) -> Any:
            if isinstance(data, bytes) and target.is_file(path):
                module = compiled(data, path)
                if self._switch:
                    self._switch.note_compiled(data, module)
                return module
            return usual(loader, data, path, *arguments, **named)

        setattr(SourceFileLoader, "source_to_code", source_to_code)  # noqa: B010 (to a type checker, a method is final)

    def _give_up(self) -> NoReturn:
        os._exit(0)


def _trim(config: Any) -> None:
    unregister(config, *map(config.pluginmanager.get_plugin, FOR_LATER_RUNS))
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    for name in _LOG_HOOKS:
        hook = getattr(config.hook, name)
        if reporter and any(each.plugin is reporter for each in hook.get_hookimpls()):
            hook._remove_plugin(reporter)
