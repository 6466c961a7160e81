"""The side that runs the checks and adds up the points. Student code never runs here."""
