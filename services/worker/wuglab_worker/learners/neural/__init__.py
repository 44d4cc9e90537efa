"""The neural learner: OpenNMT-py's models, trained in packs. Import it before any `onmt` module."""

import sys
import warnings

from wuglab_worker.learners.neural import tokenizer_shim

sys.modules["pyonmttok"] = tokenizer_shim

with warnings.catch_warnings():
    # OpenNMT-py 3.0.4 decorates unused modules with torch functions that are now deprecated.
    warnings.simplefilter("ignore", FutureWarning)
    import onmt

OPENNMT_VERSION: str = onmt.__version__
