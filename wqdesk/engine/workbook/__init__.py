"""From a lab's file to samples."""
