"""The rules of measurement. Nothing here knows of paths, keys or Snakemake."""
