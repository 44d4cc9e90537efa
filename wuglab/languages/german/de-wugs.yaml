description: >-
  The 24 German nonce nouns of Marcus et al. (1995), as neuter. Twelve rhyme with real nouns and twelve do not.
source: The items of study 1 in the GitHub repository kmccurdy/german-wug-data, at commit 24115e50.
licence: CC0 1.0
citation: >-
  Marcus, G. F., Brinkmann, U., Clahsen, H., Wiese, R., & Pinker, S. (1995). German inflection: The exception
  that proves the rule. Cognitive Psychology 29(3), 189–256.
symbols: characters
classes: de-plural
