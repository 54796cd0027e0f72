"""The tutorial mapper, on the task library."""

from streamkit.task import run_mapper


def mapper(lines):
    for line in lines:
        for word in line.split():
            yield word, 1


if __name__ == "__main__":
    run_mapper(mapper)
