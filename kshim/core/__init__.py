"""Settings, hosts, stacks, tables, the gate, the journal, and the types of which rules are made."""
