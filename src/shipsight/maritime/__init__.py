"""What is known of the sea apart from the image: land, fixed structures, AIS, and how radar misleads."""
