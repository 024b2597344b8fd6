"""AIS: reports from a file, tracks at the image's time, and matching them to ships."""
