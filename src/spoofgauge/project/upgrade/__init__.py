"""Take over what spoofgauge 0.1 stored. Only this package knows that release's keys and layout."""
