"""The operator's screen. It knows the station only through `app.client` and `fleet.view`."""
