"""The back end that runs each task as a group of processes on this machine."""
