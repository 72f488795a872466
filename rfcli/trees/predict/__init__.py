"""Sending rows down trees, and adding up their leaves."""
