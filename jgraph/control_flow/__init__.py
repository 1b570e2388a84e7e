"""Loops, branches and calls: building them, planning which ops a run needs, and lowering those in order."""
