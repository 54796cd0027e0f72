"""The tutorial reducer, on the task library."""

from streamkit.task import run_reducer


def reducer(groups):
    for word, counts in groups:
        yield word, sum(map(int, counts))


if __name__ == "__main__":
    run_reducer(reducer)
