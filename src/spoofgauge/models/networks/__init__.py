"""The networks. They take batches of 16 kHz waveforms and import only torch, numpy and transformers.

Attribute names follow the published checkpoints, so that those load as they are.
"""
