name: english-acquisition
description: >-
  With a child's vocabulary, frequent verbs first: when is the regular past learnt, and do networks give
  irregular verbs a regular past after having had them right?
seed: 1
architectures:
  rnn: lstm-quick
  transformer: transformer-quick
  tolerance: tolerance
languages:
  english:
    dataset: en-past
    splits: {count: 5, train: [50, 100, 300, 1000, 3000], dev: 0, test: 500, sampling: frequency, unit: lemma}
    evaluate_at: [0.05, 0.1, 0.2, 0.3, 0.5, 0.75]
    decode_train: all
