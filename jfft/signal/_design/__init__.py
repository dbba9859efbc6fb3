"""Windows, filter designs and their frequency responses."""
