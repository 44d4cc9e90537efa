name: russian-gaps
description: >-
  Beser (2021), Tables 3 and 4. Are networks less sure of a first person singular where Russian speakers have none?
seed: 1
architectures:
  rnn: lstm-beser2021
  transformer: transformer-beser2021
languages:
  russian-all: &russian
    dataset: ru-1sg
    splits: {folds: 5}
    probes:
      gaps: {dataset: ru-gaps, kind: gap, match: [conjugation, stem_final]}
      paper-gaps: {dataset: ru-gaps-beser2021, kind: gap, match: [conjugation, stem_final]}
  # The same probes, folds and controls, with less to learn from.
  russian-first-and-second:
    <<: *russian
    where: {conjugation: [1, 2]}
  russian-first:
    <<: *russian
    where: {conjugation: 1}
  russian-second:
    <<: *russian
    where: {conjugation: 2}
  russian-dental-second:
    <<: *russian
    where: {conjugation: 2, stem_final: [т, д, с, з]}
