"""The ways to define a detector. Each has a settings class, which imports its model only to open it."""
