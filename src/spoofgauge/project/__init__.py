"""From params.yaml to a plan of keyed jobs, and the function behind each rule. Paths start at the project folder."""
