"""Read, analyse and edit each kernel form. Nothing here knows a bug."""
