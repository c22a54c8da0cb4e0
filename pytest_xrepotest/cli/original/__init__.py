"""XRepoTest's own commands, with its flags and its files."""

from pytest_xrepotest.cli.original import agentic, repair, stages

DECLARATIONS = {
    "run": stages.declare_run,
    "prompts": stages.declare_prompts,
    "responses": stages.declare_responses,
    "preprocess": stages.declare_preprocess,
    "eval": stages.declare_eval,
    "repair": repair.declare_repair,
    "repair-preprocess": repair.declare_preprocess,
    "subset": agentic.declare_subset,
    "agentic": agentic.declare_agentic,
}
