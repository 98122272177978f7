"""The version, apart from the package's names so that any layer may read it."""

__version__ = "0.3.0"
