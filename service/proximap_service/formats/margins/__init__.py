"""What people and programs put around a table: sizes, notes, totals, remarks and misplaced labels."""
