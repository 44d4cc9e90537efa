"""The Russian first person singular, and the verbs that have a gap in that cell."""

from wuglab.languages.base import BuiltinLanguage, Download
from wuglab.languages.russian.readers import read_gap_verbs

RUSSIAN = BuiltinLanguage(
    name="russian",
    bundled_dataset_names=("ru-1sg", "ru-gaps"),
    downloads={
        "ru-gaps-beser2021": Download(
            url="https://raw.githubusercontent.com/denizbeser/gaps/"
            "9719a016e9746a307c43a44adcaf4c46d5213f8d/Russian/defective-verbs.txt",
            sha256="809bab5e797acc6f107c6e71a6d3a9d2bf92c819a48be18660093af8b4fa189d",
            relative_path="beser2021/defective-verbs.txt",
            read_rows=read_gap_verbs,
        ),
    },
)
