name: quickstart
description: Two small networks on English past tenses, German plurals and the Russian first person singular.
seed: 1
architectures:
  rnn: lstm-quick
  transformer: transformer-quick
languages:
  english:
    dataset: en-past
    splits: {count: 1, train: 0.8, dev: 0.1, test: 0.1, unit: lemma}
  german:
    dataset: de-plural
    splits: {count: 1, train: 4000, dev: 500, test: 500, unit: lemma}
  russian:
    dataset: ru-1sg
    splits: {folds: 5}
    train_scale: 0.3
    probes:
      gaps: {dataset: ru-gaps, kind: gap, match: [conjugation, stem_final]}
