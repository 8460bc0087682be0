"""Scripts and corrections: what people and other programs say a recording holds."""
