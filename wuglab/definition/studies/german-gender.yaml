name: german-gender
description: >-
  Beser (2021), Figure 2. How far do a network's German plurals depend on being told the noun's gender?
seed: 1
architectures:
  rnn: lstm-beser2021
  transformer: transformer-beser2021
languages:
  german:
    dataset: de-plural
    splits: {count: 5, train: 4000, dev: 500, test: 500, unit: lemma}
    by: [features]
    probes:
      neuter: {from: test, features: NEUT}
      genderless: {from: test, features: ""}
