"""How complementary labels arise: label models, their matrices, and the draws (Eq. 5)."""
