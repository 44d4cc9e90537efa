name: paper
description: >-
  The four studies of Beser (2021), with the paper's recipes.
seed: 1
architectures:
  rnn: lstm-beser2021
  transformer: transformer-beser2021
languages:
  english:
    dataset: en-past
    splits: {count: 5, train: 0.8, dev: 0.1, test: 0.1, unit: lemma}
  german-gender:
    dataset: de-plural
    splits: {count: 5, train: 4000, dev: 500, test: 500, unit: lemma}
    by: [features]
    probes:
      neuter: {from: test, features: NEUT}
      genderless: {from: test, features: ""}
  german-wugs:
    dataset: de-plural
    splits: {count: 25, train: 4000, dev: 500, test: 500, unit: lemma}
    train_scale: 0.5  # as for the paper's Table 2
    by: [has_rhymes]
    probes:
      wugs: {dataset: de-wugs, humans: de-wugs-mccurdy2020}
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
