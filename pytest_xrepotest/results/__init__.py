"""The result files: their layout, and writing, reading, summing and merging them."""
