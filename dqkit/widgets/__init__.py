"""The notebook workbench. Each of its screens is a widget of its own too."""

import lazy_loader

# A screen loads on first use, so that a first look at a frame imports nothing for workspaces.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
