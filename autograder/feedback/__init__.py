"""From faults to words. Nothing here can change a score, even by failing."""
