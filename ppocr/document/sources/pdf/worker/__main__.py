"""Serves pickled requests from standard input until it is closed.

A request is `(opening, method, arguments, limits)`. `opening` holds the arguments of a new `OpenDocument`, or is None
to use the previous one. The response is the method's result, or an exception.
"""

import os
import pickle
import signal
import sys
import traceback

from ppocr.document.sources.pdf.records import PdfError
from ppocr.document.sources.pdf.worker.document import OpenDocument


def set_limits(cpu_seconds: float, memory_bytes: int) -> None:
    if sys.platform == "win32":
        return
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGPROF, signal.SIG_DFL)  # it ends the process, even inside PDFium
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    if sys.platform == "linux":  # macOS does not enforce RLIMIT_AS
        _, hard_limit = resource.getrlimit(resource.RLIMIT_AS)
        if hard_limit == resource.RLIM_INFINITY or memory_bytes < hard_limit:
            resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, hard_limit))


def serve_requests() -> None:
    responses = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a library's output would corrupt the responses
    document = None
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        opening, method, arguments, limits = pickle.load(sys.stdin.buffer)
        set_limits(*limits)
        try:
            if opening:
                if document:
                    document.close()
                document = None
                document = OpenDocument(*opening)
            response = getattr(document, method)(*arguments)
        except PdfError as error:
            response = PdfError(str(error))
        except MemoryError:
            os.abort()  # as PDFium does
        except Exception as error:  # pikepdf reports a malformed object with many types
            response = PdfError(f"the PDF is damaged ({traceback.format_exception_only(error)[0].strip()})")
        pickle.dump(response, responses, pickle.HIGHEST_PROTOCOL)
        responses.flush()
        del response


if __name__ == "__main__":
    serve_requests()
