"""What the model is told, and what is made of its replies."""
