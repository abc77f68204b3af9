"""From params.yaml to the work that is missing. A key hashes all that decides a path's content, and nothing else."""
