"""Runs zt and its peers side by side: `cargo xtask bench`."""
