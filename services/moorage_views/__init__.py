"""What the journal says, as JSON values: for the command line and the gateway alike."""
