"""Lowers entry points, refuses those that cannot run, and tidies their instructions."""
