"""The preview of how a file was read, and the controls that correct it."""
