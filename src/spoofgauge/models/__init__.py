"""Networks, and how to train and run them. It needs only torch, numpy and transformers."""
