"""What the rewrites of kernel text share."""
