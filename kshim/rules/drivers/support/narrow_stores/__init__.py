"""Keep Intel's GPU compiler from merging 8- and 16-bit stores, wherever the merged value could go wrong."""
