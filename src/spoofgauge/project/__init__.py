"""A study as cached jobs: keys, storage and scheduling. Paths start at the project folder."""
