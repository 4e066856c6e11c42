"""What the dashboard reads: answers that are paged or compact, whatever the size of the cluster."""
