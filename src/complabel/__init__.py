"""Learning from complementary labels."""
