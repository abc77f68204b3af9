"""Atomic files, our Parquet, shards, weights and users' tables."""
