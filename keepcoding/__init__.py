"""Keep Coding: a local-first control plane that makes coding agents finish what they start."""

__version__ = "0.2.0"
