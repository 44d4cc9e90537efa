description: The English nonce verbs of Albright & Hayes (2003), in the phones of en-past.
source: albrighthayes2003/Wug_ipa.tsv in the GitHub repository colincwilson/mingen, at commit 2c97f989.
licence: None stated; not redistributed
citation: >-
  Albright, A., & Hayes, B. (2003). Rules vs. analogy in English past tenses: A computational/experimental
  study. Cognition 90(2), 119–161.
symbols: spaces
classes: en-past
