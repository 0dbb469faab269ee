"""What runs the steps: their declaration, skipping, and progress."""
