"""What callers ask for: embed, evaluate, align and project."""
