"""Answer a question from a folder of PDFs, and name the pages. Needs a configured model.

    pip install ".[documents]"
    python -m examples.pdfs ./manuals "How long is the warranty?"

The index is kept in .lampson/, so the next run reads only the files that have changed.
"""

import argparse

from llamphouse import Lampson, LampsonError

INSTRUCTIONS = "Search the documents, and answer from them alone. Name the file and the page."

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("folder")
    parser.add_argument("question")
    given = parser.parse_args()

    reader = {"id": "reader", "instructions": INSTRUCTIONS, "knowledge": [given.folder]}
    try:
        with Lampson(local={"workspace": "."}, agents=[reader]) as lampson:
            print(lampson.ask(given.question, agent="reader")["text"])
    except LampsonError as error:
        raise SystemExit(error) from None
