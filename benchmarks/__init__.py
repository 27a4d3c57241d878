"""Speed and stress beside peers, measured in one run."""

import warnings

import proximap

warnings.simplefilter("ignore", proximap.MapWarning)  # Many inputs are hard on purpose.
