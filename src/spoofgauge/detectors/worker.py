"""The process of an isolated scorer. It answers each request with an exception, or with scores and what made them."""

import contextlib
import os
import sys
from multiprocessing.connection import Connection

from spoofgauge.detectors.opened_files import OpenedFiles
from spoofgauge.detectors.scorer import Scorer, ScorerFailed, UnusableCard, failure_from


def serve(connection: Connection) -> None:
    scorer: Scorer | None = None
    opened = OpenedFiles()
    while True:
        request = connection.recv()
        answer: object
        try:
            if scorer is None:
                scorer, scores = request(), None
            else:
                scores = scorer(request)
            answer = scores, scorer.device, scorer.precision, opened.only_read()
        except (ScorerFailed, UnusableCard) as error:
            answer = error
        except Exception as error:
            answer = failure_from(error)
        connection.send(answer)


if __name__ == "__main__":
    ours = Connection(int(sys.argv.pop()))  # users' modules often parse arguments when imported
    os.dup2(2, 1)  # and print, which must not mix with results
    with contextlib.suppress(EOFError, ConnectionError):
        serve(ours)
