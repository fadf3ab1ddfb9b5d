"""How accurate some predictions are, from gold rows or from complementary labels alone."""
