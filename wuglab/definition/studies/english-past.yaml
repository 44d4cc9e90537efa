name: english-past
description: >-
  Beser (2021), Table 1. Do networks learn the regular English past tense, and what do they do with irregular verbs?
seed: 1
architectures:
  rnn: lstm-beser2021
  transformer: transformer-beser2021
languages:
  english:
    dataset: en-past
    splits: {count: 5, train: 0.8, dev: 0.1, test: 0.1, unit: lemma}
