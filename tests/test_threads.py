import subprocess
import sys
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


def test_calls_stay_on_the_callers_device_and_outlive_the_main_thread():
    script = """
import threading
import tensorflow as tf
from nilm_tf.threads import network_calls

cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
with tf.device("CPU:1"):
    print(*network_calls(lambda number: tf.exp(float(number)).device[-5:], range(4)))
threading.Thread(target=lambda: threading.main_thread().join() or print(*network_calls(abs, [-1, -2, -3]))).start()
"""
    finished = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert finished.stdout.splitlines() == ["CPU:1 CPU:1 CPU:1 CPU:1", "1 2 3"]
