"""Training and inference: a module or package for each architecture in `wuglab.architectures`."""
