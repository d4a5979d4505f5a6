"""Fit an aircraft's power to flights that it has made."""
