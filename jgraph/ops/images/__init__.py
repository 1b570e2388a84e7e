"""Resizing and cropping images, converting their colors and choosing among detected boxes."""
