"""The preview of how a file was read, and the controls that correct it."""

from wqdesk.ui.preview.dialog import PreviewDialog

__all__ = ["PreviewDialog"]
