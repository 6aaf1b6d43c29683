"""Same-day estimates of slow water-quality tests. Start with `read`, `train` and `load`."""

__version__ = "2.0.0"
__all__ = ["Answer", "Model", "Samples", "Setup", "UserError", "WqdeskWarning"]
__all__ += ["grades", "load", "load_setup", "read", "select", "setup", "sites", "today", "train"]


def __getattr__(name: str) -> object:
    """Imports the Python interface on first use, so that the program starts without numpy or pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'wqdesk' has no attribute '{name}'")
    from importlib import import_module

    return getattr(import_module("wqdesk.api"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
