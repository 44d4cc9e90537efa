description: The Russian verbs without a first person singular that Beser (2021) listed, one for each record.
source: Russian/defective-verbs.txt in the GitHub repository denizbeser/gaps, at commit 9719a016.
licence: MIT
citation: >-
  Beser, D. (2021). Falling through the gaps: Neural architectures as models of morphological rule learning.
  Proceedings of CogSci 43.
symbols: characters
classes: ru-1sg
