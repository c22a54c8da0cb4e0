"""The Docker sandbox, and the images that it runs."""
