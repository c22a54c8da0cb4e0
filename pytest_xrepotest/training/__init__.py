"""Rewards and data sets in the shapes that trainers take. No trainer is imported."""
