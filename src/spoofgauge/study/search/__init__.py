"""The search for a detector's worst case: chains of ordinary corruptions that flip a clip's verdict."""
