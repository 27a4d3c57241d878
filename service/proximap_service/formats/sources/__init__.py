"""Where cells come from: text, workbooks and Arrow. Each gives a sample, and then a stream of rows."""
