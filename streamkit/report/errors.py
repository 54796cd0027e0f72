"""Any error that ends a run, as the message that the user sees."""

import errno

from streamkit.job.events import JobFailed
from streamkit.report.failure import describe
from streamkit.report.text import plural, printable

_ADVICE = {
    errno.ENOSPC: "Free some space there. The scratch folder can be moved with -D streamkit.scratch=FOLDER.",
    errno.EDQUOT: "Free some space there. The scratch folder can be moved with -D streamkit.scratch=FOLDER.",
    errno.EMFILE: "Raise `ulimit -n`, or use fewer workers with -D streamkit.workers=N.",
}


def explain(error: BaseException) -> str:
    if isinstance(error, JobFailed):
        described = describe(error.failure, 1) if error.stderr_was_shown else describe(error.failure)
        message = f"The job failed after {plural(error.attempts, 'attempt')} at one task. {described}"
    elif isinstance(error, MemoryError):
        message = "The runner ran out of memory. Lower its budget, as in -D streamkit.memory=128M."
    elif isinstance(error, RuntimeError) and "new thread" in str(error):
        message = "The system allows no more threads. Raise `ulimit -u` or `ulimit -v`, or use fewer workers."
    elif isinstance(error, OSError) and error.errno == errno.EBADF:
        message = "Stdin or stdout is closed. Name an input file, and an output folder with -o."
    elif isinstance(error, OSError) and error.strerror:
        place = f": {error.filename}" if error.filename else ""
        advice = _ADVICE.get(error.errno or 0, "") if place or error.errno == errno.EMFILE else ""
        message = f"{error.strerror}{place}. {advice}".rstrip()
    else:
        message = str(error)
    return printable(message)
