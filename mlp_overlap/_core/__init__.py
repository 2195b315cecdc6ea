"""What every layer uses: errors, array types, atomic files and progress."""
