"""From a request's body, parts and query string to the fields and options of an operation. No HTTP."""
