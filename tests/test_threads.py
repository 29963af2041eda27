import threading

import pytest

from nilm_tf.threads import side_by_side


def test_items_run_at_once_and_return_in_order(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    both = threading.Barrier(2, timeout=30)

    def square(number):
        both.wait()
        return number**2

    assert side_by_side(square, iter(range(6))) == [0, 1, 4, 9, 16, 25]


def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda number: 1 / number, [2, 1, 0])
