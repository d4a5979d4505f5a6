"""`roost report`: a day's records as one web page, and as tables."""
