name: russian-gaps
description: >-
  Beser (2021), Tables 3 and 4. Are networks less sure of a first person singular where Russian speakers have none?
seed: 1
architectures:
  rnn: lstm-beser2021
  transformer: transformer-beser2021
  affix-rules: affix-rules
  minimal-generalization: minimal-generalization
  tolerance: tolerance
languages:
  russian-all: &russian
    dataset: ru-1sg
    splits: {count: 1, train: 0.8, dev: 0.1, test: 0.1, unit: lemma}
    probes:
      gaps: {dataset: ru-gaps, kind: gap, match: [conjugation, stem_final, length]}
      paper-gaps: {dataset: ru-gaps-beser2021, kind: gap, match: [conjugation, stem_final, length]}
  # The same probes and controls, with less to learn from.
  russian-first-and-second:
    <<: *russian
    where: {conjugation: [1, 2]}
  russian-first:
    <<: *russian
    where: {conjugation: 1}
  russian-second:
    <<: *russian
    where: {conjugation: 2}
    splits: &five {count: 5, train: 0.8, dev: 0.1, test: 0.1, unit: lemma}
  russian-dental-second:
    <<: *russian
    where: {conjugation: 2, stem_final: [т, д, с, з]}
    splits: *five
