"""The stream processor: it turns input records into steps and commits them."""
