import re

import pytest

from wuglab.architectures import validate_preset_options
from wuglab.errors import InputError


@pytest.mark.parametrize(
    ("preset", "options", "message"),
    [
        ("affix-rules", {"chance": 1}, "options.chance: does not apply to affix-rules, which has no options"),
        (
            "tolerance",
            {"train_steps": 5},
            "train_steps: does not apply to tolerance, whose options are chance",
        ),
        ("tolerance", {"chanse": 1}, "did you mean 'chance'"),
        (
            "minimal-generalization",
            {"confidence": 1},
            "options.confidence: must be a number from 0.5 to 0.99",
        ),
    ],
)
def test_invalid_option_is_rejected_with_cause(preset, options, message):
    with pytest.raises(InputError, match=re.escape(message)):
        validate_preset_options(preset, options)
