"""What is minimised: stress under a weighting and a transform."""
