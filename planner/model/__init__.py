"""The learned route model: its inputs, its rollouts and the back end that runs it."""
