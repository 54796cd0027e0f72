"""Runs a function as a task, like `python3 -m streamkit.task`. Unlike a module, a script can have a warm start."""

from streamkit.task import main

if __name__ == "__main__":
    main()
