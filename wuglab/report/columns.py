"""Columns that the tables of several sections share."""

from wuglab.analysis.number_format import format_count_value, format_decimal, format_p_value
from wuglab.report.cells import Column

LANGUAGE_COLUMN = Column("language", "Language")
ARCHITECTURE_COLUMN = Column("architecture", "Architecture")
AGAINST_COLUMN = Column("against", "Against")
SET_COLUMN = Column("set", "Set")
CLASS_COLUMN = Column("class_name", "Class")
FEATURES_COLUMN = Column("features", "Features")
RHO_COLUMN = Column("rho", "Spearman ρ", format_decimal)
RUNS_COLUMN = Column("runs", "Runs", format_count_value)
ITEMS_COLUMN = Column("items", "Items", format_count_value)
SET_KEY_COLUMNS = (LANGUAGE_COLUMN, SET_COLUMN, ARCHITECTURE_COLUMN)
GROUP_COLUMNS = (Column("column", "Column"), Column("value", "Value"))
SIGNIFICANCE_COLUMNS = (
    Column("p", "p", format_p_value),
    Column("p_holm", "Holm p", format_p_value),
    Column("family_size", "Tests", format_count_value),
)
