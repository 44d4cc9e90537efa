"""The forms that runs most often give each gap word."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from wuglab.analyses.gaps.measures import GAP_MEASURES
from wuglab.analyses.gaps.records import GapForm
from wuglab.analysis.fields import to_finite_float
from wuglab.analysis.observations import Observations


def compute_gap_forms(observations: Observations) -> Iterator[GapForm]:
    for rows in observations.evaluation_sets:
        if rows.set not in observations.language.definition.gap_probes:
            continue
        indices_by_word: dict[tuple[str, str], list[int]] = {}
        for index, word in enumerate(zip(rows["lemma"], rows["features"], strict=True)):
            indices_by_word.setdefault(word, []).append(index)
        forms, confidence = rows["prediction"], GAP_MEASURES["confidence"](rows)
        for (lemma, features), indices in indices_by_word.items():
            (form, count), *runners_up = Counter(sorted(forms[indices])).most_common(2)
            scores = confidence[indices][~np.isnan(confidence[indices])]
            yield GapForm(
                language=observations.language_name,
                architecture=rows.architecture,
                probe=rows.set,
                lemma=lemma,
                features=features,
                form=form,
                share=count / len(indices),
                second_form=runners_up[0][0] if runners_up else None,
                second_share=runners_up[0][1] / len(indices) if runners_up else None,
                confidence=to_finite_float(scores.mean()) if len(scores) else None,
            )
