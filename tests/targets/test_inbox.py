import threading

from goldgate.targets.base import Arrival, Inbox


def test_a_wait_that_ends_as_it_begins_does_not_hang():
    inbox, arrival, taken = Inbox(), Arrival(1, {}, 0.0, 0.0), []

    def turns():
        for _ in range(2000):
            inbox.put(arrival)
            taken.append((inbox.take(0), inbox.take(1e-9)))

    loop = threading.Thread(target=turns, daemon=True)
    loop.start()
    loop.join(20)
    assert taken == [([arrival], [])] * 2000
