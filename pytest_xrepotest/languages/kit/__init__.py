"""What the languages share. `docs/writing-a-language.md` shows how a new language uses it."""
