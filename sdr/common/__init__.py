"""What every other package needs: errors, time, the runtime and tables."""
