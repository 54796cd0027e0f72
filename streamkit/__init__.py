"""Hadoop Streaming jobs in a pipe, on this machine or on a cluster.

Every task that imports streamkit.task runs this file, so the API is loaded only when it is used.
"""

__version__ = "0.2.0"
__all__ = ["JobFailed", "Report", "Result", "StreamkitError", "activate_env", "check_job", "run", "submit"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from streamkit.api import Result, check_job, run, submit
    from streamkit.check.findings import Report
    from streamkit.env.variables import activate_env
    from streamkit.errors import StreamkitError
    from streamkit.events import JobFailed
else:

    def __dir__() -> "list[str]":
        return [*__all__, "__version__"]

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'streamkit' has no attribute {name!r}")
        from streamkit.errors import require_posix

        require_posix()
        import streamkit.api

        return getattr(streamkit.api, name)
