"""What is done with recordings: replay, a viewer and reports."""
