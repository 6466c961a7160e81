"""What was handed in: its files, who sent it, and when."""
