from wuglab.score.endings import EndingIndex


def test_ending_requires_five_training_rows_with_the_same_features():
    lemmas = [f"{onset}ing" for onset in "srpwz"] + [f"{onset}ang" for onset in "bhcdfg"] + ["bring"] * 9
    index = EndingIndex(
        lemmas, ["PST"] * 11 + ["PTCP"] * 9, ["a"] * 5 + ["ed"] * 6 + ["ought"] * 9, "characters"
    )
    assert index.find_majority_class("spring", "PST") == ("ing", "a")
    assert index.find_majority_class("long", "PST") == ("ng", "ed")
    assert index.find_majority_class("cat", "PST") == ("", "ed")
    assert index.find_majority_class("spring", "unseen") == ("ring", "ought")


def test_ending_consists_of_whole_symbols():
    index = EndingIndex(["b aɪ"] * 6 + ["b ɪ"] * 5, [""] * 11, ["long"] * 6 + ["short"] * 5, "spaces")
    assert index.find_majority_class("k ɪ", "") == ("ɪ", "short")
