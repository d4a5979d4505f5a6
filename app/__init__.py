"""What people and programs touch: the command line, the console, the API and the demo."""
