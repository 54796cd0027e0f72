"""streamkit beside its peers. `make bench` runs everything, and `make bench ONLY=pattern` a part."""
