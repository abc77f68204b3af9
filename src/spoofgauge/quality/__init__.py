"""How much a corruption changes what a listener hears."""

LOWEST_VISQOL, ACCEPTABLE_VISQOL = 1.0, 3.0
