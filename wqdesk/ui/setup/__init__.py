"""The guided setup, which is also where a setup is edited."""
