"""What both machines share: configuration, geometry and the link."""

__version__ = "0.1.0"
