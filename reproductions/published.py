"""The attention paper's numbers, as printed.

Yang, Li and Liu, "Sequence to Point Learning Based on an Attention Neural Network for Nonintrusive Load
Decomposition", Electronics 10(14), 2021.
"""

from collections.abc import Mapping, Sequence

# By model, appliance and metric.
Scores = Mapping[str, Mapping[str, Mapping[str, float]]]

MODEL_1, MODEL_2, MODEL_3, MODEL_4 = "s2p", "s2p_bahdanau", "s2p_self_attention", "s2s_self_attention"
MODEL_NAMES = {MODEL_1: "Model 1", MODEL_2: "Model 2", MODEL_3: "Model 3", MODEL_4: "Model 4"}
COMPARED_MODELS = (MODEL_1, MODEL_2, MODEL_3)

# The mean and standard deviation, in watts.
TABLE_1 = {
    "mains": (522, 814),
    "kettle": (700, 1000),
    "microwave": (500, 800),
    "fridge": (200, 400),
    "dishwasher": (700, 1000),
    "washing_machine": (400, 700),
}

TABLE_2 = {"window": 599, "max_epochs": 100, "batch_size": 1000, "patience": 5, "learning_rate": 0.001}

# Parameters, and seconds to train on `TABLE_3_WINDOWS` with one Tesla V100.
TABLE_3 = {MODEL_1: (30_708_249, 249), MODEL_2: (1_359_174, 535), MODEL_3: (953_643, 229)}
TABLE_3_WINDOWS = 1_200_000


def _scores(appliances: Sequence[str], **metrics: Sequence[Sequence[float]]) -> Scores:
    return {
        model: {
            appliance: {metric: rows[row][column] for metric, rows in metrics.items()}
            for column, appliance in enumerate(appliances)
        }
        for row, model in enumerate(COMPARED_MODELS)
    }


TABLE_4 = _scores(
    ("microwave", "washing_machine", "fridge", "dishwasher"),
    mae=[(25.26, 37.40, 32.66, 19.44), (19.44, 41.52, 15.77, 18.67), (15.33, 22.37, 24.43, 15.73)],
    sae=[(0.24, 0.49, 0.28, 0.32), (0.16, 0.31, 0.18, 0.66), (0.12, 0.23, 0.11, 0.29)],
    mr=[(0.22, 0.21, 0.48, 0.17), (0.33, 0.34, 0.65, 0.21), (0.15, 0.17, 0.31, 0.14)],
)

TABLE_5 = _scores(
    ("kettle", "microwave", "washing_machine", "fridge", "dishwasher"),
    mae=[(12.22, 14.62, 25.03, 25.18, 37.12), (11.44, 13.62, 23.15, 22.82, 47.47), (7.35, 7.74, 15.12, 17.33, 38.66)],
    sae=[(0.14, 0.48, 0.28, 0.15, 0.32), (0.21, 0.50, 0.31, 0.11, 0.35), (0.08, 0.31, 0.18, 0.09, 0.24)],
    mr=[(0.24, 0.51, 0.33, 0.27, 0.46), (0.18, 0.44, 0.28, 0.21, 0.33), (0.11, 0.41, 0.19, 0.14, 0.44)],
)

# The percentage by which Model 3's error is below Model 4's, for the cases that section 4.2 quotes.
FIGURE_9_REDUCTIONS = {
    "mae": {"microwave": 24, "washing_machine": 14},
    "sae": {"kettle": 27, "washing_machine": 18, "fridge": 30, "dishwasher": 25},
}
