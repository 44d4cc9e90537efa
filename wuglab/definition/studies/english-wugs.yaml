name: english-wugs
description: >-
  Do learners score the pasts of nonce English verbs as the speakers of Albright & Hayes (2003) rated them, and how
  much does the answer vary from seed to seed?
seed: 1
architectures:
  rnn: lstm-kirov2018
  transformer: transformer-beser2021
  affix-rules: affix-rules
  minimal-generalization: minimal-generalization
  tolerance: tolerance
languages:
  english:
    dataset: en-past
    splits: {count: 5, train: 0.9, dev: 0, test: 0.1, unit: lemma}
    seeds: 3
    probes:
      wugs: {dataset: en-wugs, humans: en-wugs-albright2003}
