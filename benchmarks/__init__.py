"""spoofgauge beside the alternatives, in one run: python -m benchmarks [STAGE ...]"""
