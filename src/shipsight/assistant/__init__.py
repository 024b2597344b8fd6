"""Questions about a scene. A language model chooses among the tools, and the answer is built from what they measure."""
