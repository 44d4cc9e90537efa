"""What all report sections share: the page, tables and plots."""
