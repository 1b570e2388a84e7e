"""Every primitive, each with its type rule and its NumPy kernel. The JVM has a kernel of the same name."""

import importlib
import pkgutil

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
