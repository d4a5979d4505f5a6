"""The station's records, in SQLite. A schema change needs a migration in `versions`."""
