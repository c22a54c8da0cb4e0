"""What is common to mutating any language."""
