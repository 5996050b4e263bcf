import random

from llamphouse_server.api.openai.retelling import Retelling


def test_what_is_sent_is_the_last_attempt_and_is_void_only_if_it_has_to_be():
    rng = random.Random(1)
    for _ in range(3000):
        retelling, shown = Retelling(), ""
        attempts = [rng.choices(["a", "b", "ab", " "], k=rng.randint(0, 4)) for _ in range(3)]
        for pieces in attempts:
            retelling.reset()
            for count, piece in enumerate(pieces, 1):
                text, void = retelling.delta(piece)
                assert not (void and "".join(pieces[:count]).startswith(shown))
                shown = text if void else shown + text
        whole = "".join(attempts[-1])
        text, void = retelling.close(whole)
        assert (text if void else shown + text).rstrip() == whole.rstrip()
