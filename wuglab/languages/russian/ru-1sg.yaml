description: >-
  Russian verbs and their first person singular, present or perfective future. Lemmas are unstressed; forms
  have an acute accent after the stressed vowel, unless it is ё.
source: >-
  Stressed forms from Wiktionary's contributors, through tsnorm 1.1.2; checked against OpenCorpora's
  dictionary in pymorphy3-dicts-ru 2.4.417150.4580142; frequencies from wordfreq 3.1.1. Filtered, corrected
  and grouped into families by wuglab.
licence: CC BY-SA 4.0
citation: >-
  Wiktionary contributors. Wiktionary, the free dictionary. wiktionary.org. OpenCorpora contributors.
  OpenCorpora's morphological dictionary. opencorpora.org. Speer, R. (2022). wordfreq v3.0.
  doi:10.5281/zenodo.7199437
symbols: characters
classes:
  stress: ["\u0301"]
  clitics: {ся: сь, сь: сь}
  rules:
    - {name: vowel stem, drop: ть, add: ю, after: [а, я, е, у, ю, и]}                    # читаю
    - {name: ова → у, drop: овать, add: ую}                                              # рисую
    - {name: ова → у, drop: евать, add: ую, after: [ж, ц, ч, ш, щ]}
    - {name: ова → у, drop: евать, add: юю, not_after: [ж, ц, ч, ш, щ]}
    - {name: ва lost, drop: вать, add: ю, after: а}                                      # даю
    - {name: no alternation, drop: [ить, еть], add: у, after: [ж, ч, ш, щ]}              # учу
    - {name: no alternation, drop: [ить, еть, ять, оть], add: ю, not_after: [ж, ч, ш, щ]}  # говорю
    - {name: no alternation, drop: [ить, еть], add: у, after: [т, д, с, з, б, в]}        # реву
    - {name: no alternation, drop: [ать, уть, ти, ть], add: у, not_after: [а, е, ё, и, о, у, ы, э, ю, я]}
    - {name: labial + л, drop: [ить, еть, ать], add: лю, after: [б, п, в, ф, м]}         # люблю
    - {name: т → ч, drop: [тить, теть, тать], add: чу}                                   # лечу
    - {name: т → щ, drop: [тить, теть, тать], add: щу}                                   # запрещу
    - {name: ст → щ, drop: [стить, стеть, стать], add: щу}                               # пущу
    - {name: д → ж, drop: [дить, деть, дать], add: жу}                                   # вижу
    - {name: д → жд, drop: [дить, деть, дать], add: жду}                                 # стражду
    - {name: с → ш, drop: [сить, сеть, сать], add: шу}                                   # прошу
    - {name: з → ж, drop: [зить, зеть, зать], add: жу}                                   # вожу
    - {name: velar, drop: кать, add: чу}                                                 # плачу
    - {name: velar, drop: скать, add: щу}                                                # ищу
    - {name: velar, drop: хать, add: шу}                                                 # машу
    - {name: velar, drop: гать, add: жу}                                                 # брызжу
    # Closed sets, whose present stem cannot be read off the infinitive.
    - {name: other stem, drop: [сти, сть], add: [ду, ту, бу, сту]}                       # веду
    - {name: other stem, drop: чь, add: [ку, гу, гну]}                                   # пеку
    - {name: other stem, drop: ть, add: [ву, ну], after: [а, я, е, и, ы]}                # живу, стану
    - {name: other stem, drop: ыть, add: [ою, уду]}                                      # мою, буду
    - {name: other stem, drop: ти, add: ду, after: й}                                    # найду
    - {name: other stem, drop: йти, add: ду, after: и}                                   # приду
    - {name: other stem, drop: ехать, add: еду}
    - {name: other stem, drop: еть, add: ою, after: п}                                   # пою
    - {name: other stem, drop: ить, add: ею, after: бр}                                  # брею
    - {name: other stem, drop: ежать, add: егу, after: б}                                # бегу
    - {name: other stem, drop: есть, add: яду, after: с}                                 # сяду
    - {name: other stem, drop: ечь, add: ягу, after: л}                                  # лягу
    - {name: other stem, drop: олоть, add: елю, after: м}                                # мелю
    - {name: other stem, drop: сть, add: ну, after: кля}                                 # кляну
    - {name: other stem, drop: нять, add: [ниму, йму, му]}                               # сниму, пойму
    - {name: other stem, drop: ъять, add: ыму}                                           # изыму
    - {name: other stem, drop: зять, add: озьму}                                         # возьму
    - {name: other stem, drop: [слать, слить], add: шлю}                                 # шлю
    - {name: other stem, drop: твить, add: щвлю}                                       # умерщвлю
    # A prefix gains or loses its о as the root loses or gains its vowel.
    - {name: other stem, drop: бить, add: [бью, обью]}
    - {name: other stem, drop: вить, add: [вью, овью]}
    - {name: other stem, drop: лить, add: [лью, олью]}
    - {name: other stem, drop: пить, add: [пью, опью]}
    - {name: other stem, drop: шить, add: [шью, ошью]}
    - {name: other stem, drop: жать, add: [жму, ожму, жну, ожну]}
    - {name: other stem, drop: мять, add: [мну, омну]}
    - {name: other stem, drop: пять, add: пну}
    - {name: other stem, drop: чать, add: чну}
    - {name: other stem, drop: честь, add: [чту, очту]}
    - {name: other stem, drop: жечь, add: [жгу, ожгу]}
    - {name: other stem, drop: толочь, add: толку}
    - {name: other stem, drop: мереть, add: [мру, омру]}
    - {name: other stem, drop: переть, add: [пру, опру]}
    - {name: other stem, drop: тереть, add: [тру, отру]}
    - {name: other stem, drop: [брать, обрать], add: беру}
    - {name: other stem, drop: [драть, одрать], add: деру}
    - {name: other stem, drop: [звать, озвать], add: зову}
    - {name: other stem, drop: [гнать, огнать], add: гоню}
    - {name: other stem, drop: [стлать, остлать], add: стелю}
    - {name: athematic, drop: дать, add: дам}
    - {name: athematic, drop: даться, add: дамся}
    - {name: athematic, drop: есть, add: ем}
    - {name: athematic, drop: есться, add: емся}
