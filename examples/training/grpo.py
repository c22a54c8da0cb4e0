"""A few steps of GRPO on the processor, with rewards from `xrepotest serve`. docs/training.md shows how to run it."""

import argparse

from datasets import load_dataset
from trl import GRPOConfig, GRPOTrainer

from pytest_xrepotest import Reward

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("prompts", help="a file that `xrepotest dataset` wrote")
parser.add_argument("--service", default="http://127.0.0.1:8000")
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=3)
parser.add_argument("--tokens", type=int, default=128, help="the longest completion")
arguments = parser.parse_args()

config = GRPOConfig(
    output_dir="trained",
    max_steps=arguments.steps,
    num_generations=4,
    per_device_train_batch_size=4,
    max_completion_length=arguments.tokens,
    use_cpu=True,
    bf16=False,
    logging_steps=1,
    save_strategy="no",
    report_to="none",
)
prompts = load_dataset("json", data_files=arguments.prompts, split="train")
GRPOTrainer(arguments.model, Reward(service=arguments.service), config, train_dataset=prompts).train()
