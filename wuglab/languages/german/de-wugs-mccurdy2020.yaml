description: >-
  The plurals that 150 German speakers gave the nouns of de-wugs: per rated form, how many produced it and its
  mean rating from 1 to 5; per noun and class, how many produced any other form; per class,
  the speakers' split-half reliability.
source: >-
  Computed with wuglab's classifier from the answers that McCurdy, Goldwater & Lopez collected: study 1 in the
  GitHub repository kmccurdy/german-wug-data, at commit 24115e50.
licence: CC0 1.0
citation: >-
  McCurdy, K., Goldwater, S., & Lopez, A. (2020). Inflecting when there's no majority: Limitations of
  encoder-decoder neural networks as cognitive models for German plurals. Proceedings of ACL 58, 1745–1756.
symbols: characters
classes: de-plural
