"""How much a corruption changes what a listener hears."""

ACCEPTABLE_VISQOL = 3.0
