description: >-
  The 131 pasts that Albright & Hayes (2003) offered for the verbs of en-wugs, with their speakers' mean rating
  from 1 to 7, and the share of speakers who produced each.
source: albrighthayes2003/Wug_ipa.tsv in the GitHub repository colincwilson/mingen, at commit 2c97f989.
licence: None stated; not redistributed
citation: >-
  Albright, A., & Hayes, B. (2003). Rules vs. analogy in English past tenses: A computational/experimental
  study. Cognition 90(2), 119–161.
symbols: spaces
classes: en-past
