"""The engines that run programs: NumPy, which is the reference, and the JVM, which is the fast one."""
