"""The thinc side: the shim, and the registered architectures."""
