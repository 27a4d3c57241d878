"""Pictures of a result. Only `drawing.draw` loads matplotlib, and only once it is called."""
