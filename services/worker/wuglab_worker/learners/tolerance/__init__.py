"""Yang's Tolerance Principle, applied recursively over features and endings (Belth et al. 2021)."""
