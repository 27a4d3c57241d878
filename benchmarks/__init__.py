"""Speed and stress beside peers, measured in one run."""
