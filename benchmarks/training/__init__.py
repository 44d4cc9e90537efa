"""wuglab's training beside stock `onmt_train`. It needs no server, and only the neural learner's imports."""

import os

# As in a worker's slots, before NumPy loads. Stock multiplies with torch alone.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# Imported first, so that OpenNMT-py loads without its warnings.
import wuglab_worker.learners.neural  # noqa: F401
