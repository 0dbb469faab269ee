"""Questions about networks and maps: which to use, how to blend them, and how stable they are."""
