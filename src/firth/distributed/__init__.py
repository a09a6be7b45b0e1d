"""All that touches Dask. It runs functions, and knows no model."""
