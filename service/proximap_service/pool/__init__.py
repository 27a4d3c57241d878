"""The processes that decode, solve and draw, and who may use them."""
