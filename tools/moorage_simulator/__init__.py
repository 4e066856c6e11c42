"""The real engine on a virtual clock, with a simulated executor and trace readers."""
