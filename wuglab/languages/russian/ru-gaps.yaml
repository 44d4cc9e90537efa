description: >-
  Russian second-conjugation verbs with dental stems that lack a first person singular. The source column
  says which of two dictionaries and a paper says so.
source: >-
  OpenCorpora's dictionary in pymorphy3-dicts-ru 2.4.417150.4580142; Wiktionary's contributors, through
  tsnorm 1.1.2; the verbs named in the text of Beser (2021); frequencies from wordfreq 3.1.1.
licence: CC BY-SA 4.0
citation: >-
  OpenCorpora contributors. OpenCorpora's morphological dictionary. opencorpora.org. Wiktionary contributors.
  Wiktionary, the free dictionary. wiktionary.org. Beser, D. (2021). Falling through the gaps: Neural
  architectures as models of morphological rule learning. Proceedings of CogSci 43.
symbols: characters
classes: ru-1sg
