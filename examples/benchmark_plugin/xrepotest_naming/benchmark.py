from pytest_xrepotest import Outcome, Prompt, Verdict
from pytest_xrepotest.benchmarks.base import Benchmark
from pytest_xrepotest.benchmarks.unit.benchmark import UnitBenchmark
from xrepotest_naming import NamingOptions


class Naming(Benchmark):
    written = "list of names"

    def tasks(self, context):
        functions = UnitBenchmark(self.settings).tasks(context)
        return functions.changed(lambda task: {"reference_answer": task.function_name})

    def prompt(self, task, language):
        code = task.focal_code.replace(task.function_name, "unnamed")
        return Prompt(system="Name this function. Write one name a line, the likeliest first.", user=code)

    def submission(self, task, answer, language):
        return answer.text.strip() or Verdict(outcome=Outcome.NO_CODE, reason="the reply holds no name")

    def judge(self, task, submission, language, context):
        guesses = submission.split()[: self.settings.options(NamingOptions).guesses]
        if task.function_name in guesses:
            return Verdict(outcome=Outcome.PASSED, test=submission)
        return Verdict(outcome=Outcome.FAILED, reason="no guess is right", test=submission)
