"""`kind: gap`: defective words, which are held out and compared with controls from the language's data."""
