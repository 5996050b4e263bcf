"""Get a typed value instead of text. Needs a configured model.

Given a server's URL, and its key if it has one, the same app runs there:

    python -m examples.structured_output http://127.0.0.1:8000
"""

import sys
from dataclasses import dataclass
from datetime import date

from llamphouse import Lampson


@dataclass
class Booking:
    name: str
    guests: int
    day: date


if __name__ == "__main__":
    with Lampson(*sys.argv[1:3]) if sys.argv[1:] else Lampson(local={"workspace": "."}) as lampson:
        reply = lampson.ask("A table for Ada and three friends on 2030-05-17.", output=Booking)
    booking = reply["output"]
    print(f"{booking.name}: {booking.guests} guests on {booking.day:%A %d %B}")
