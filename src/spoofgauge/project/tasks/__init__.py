"""The work that jobs do. A task is a typed record that runs itself, and skips whatever it finds already done."""
