"""The test of anyone's samples."""
