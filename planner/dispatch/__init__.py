"""Which drone takes an order as it comes in, and where an idle one should stand."""
