from itertools import islice

import numpy as np

from nilm_tf.training.pipeline import dataset


def test_batches_come_in_order_from_the_first_step_with_no_tuner_to_wait_for():
    batches = dataset(lambda step: {"mains": np.float32([step, 2 * step])}, first=3)
    assert [batch["mains"].numpy().tolist() for batch in islice(batches, 3)] == [[3, 6], [4, 8], [5, 10]]
    assert batches.options().autotune.enabled is False
