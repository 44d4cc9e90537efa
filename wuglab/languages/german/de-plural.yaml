description: Frequent German nouns and their nominative plurals, in spelling, with gender as the feature.
source: >-
  Nouns from the German Wiktionary's contributors, through german-nouns 1.2.5; ranked by wordfreq 3.1.1.
  Filtered, corrected and grouped into families by wuglab.
licence: CC BY-SA 4.0
citation: >-
  Wiktionary contributors. Wiktionary, das freie Wörterbuch. de.wiktionary.org.
  Speer, R. (2022). wordfreq v3.0. doi:10.5281/zenodo.7199437
symbols: characters
classes:
  ignore_case: true
  rules:
    - {name: en, add: [en, n], may_change: umlaut}
    - {name: en, add: nen, after: in}                       # Lehrerinnen
    - {name: e, add: e, may_change: umlaut}
    - {name: e, add: se, after: s}                          # Ergebnisse
    - {name: er, add: er, may_change: umlaut}
    - {name: s, add: s, may_change: umlaut}
    - {name: zero, may_change: umlaut}
  alternations:
    umlaut:
      changes: {a: ä, aa: ä, au: äu, o: ö, oo: ö, u: ü}
      blocked_by: [i, y, ä, ö, ü, eu, äu]
