"""What results say about themselves: their guarantee, their methods paragraph and their summary."""
