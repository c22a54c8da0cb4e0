"""One run: a controller that asks the model and keeps the results, and workers that judge."""
