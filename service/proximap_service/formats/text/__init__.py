"""From bytes to lines, cells and numbers: what every text layout shares."""
