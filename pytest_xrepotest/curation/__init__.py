"""Making tasks from repositories."""
