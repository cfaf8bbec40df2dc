"""Expands an architecture's parameter sets into kernel sources, a registry and a manifest."""
