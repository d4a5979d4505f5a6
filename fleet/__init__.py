"""The running operation: orders, drones, the store, dispatch, supervision and replanning."""
