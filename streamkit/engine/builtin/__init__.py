"""The Java mappers, reducers and partitioners that Hadoop comes with."""
