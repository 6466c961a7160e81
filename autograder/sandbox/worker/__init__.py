"""The side that runs student code. Nothing here is secret, and the judge believes nothing that it says."""
