"""Rewards for answers that arrive in batches: their queue, and the HTTP service in front of it with its client."""
