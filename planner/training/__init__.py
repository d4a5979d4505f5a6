"""Training the route model. Only this package imports torch, and planning never imports it."""
