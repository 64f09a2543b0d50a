"""A network with one hidden layer, trained on the user's own grades. None comes with RadSeg."""

import json
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from radseg.errors import RadSegError
from radseg.files import replacing

_HIDDEN, _FOLDS, _FEWEST = 16, 5, 10


@dataclass(frozen=True, eq=False)
class Classifier:
    features: list[str]
    layers: list[np.ndarray]  # The hidden weights and biases, then the output's. Standardising is folded in.

    def probability(self, features: Mapping[str, float]) -> float | None:
        """Of "abnormal". None for a shape that lacks the features, as the lowest body lacks a disc."""
        if not set(self.features) <= features.keys():
            return None
        weights, biases, output, bias = self.layers
        hidden = np.tanh([features[name] for name in self.features] @ weights + biases)
        return float((1 + np.tanh((hidden @ output + bias)[0] / 2)) / 2)

    def save(self, path: Path) -> None:
        with replacing(path) as draft:
            draft.write_text(
                json.dumps({"format": 1, "features": self.features, "layers": [a.tolist() for a in self.layers]})
            )

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        try:
            stored = json.loads(path.read_bytes())
            return cls(stored["features"], [np.array(layer) for layer in stored["layers"]])
        except (ValueError, KeyError, TypeError) as error:
            raise RadSegError(f"{path} is not a classifier from `radseg shapes train`.") from error


def train_classifier(
    task: str, features: Sequence[Mapping[str, float]], abnormal: Sequence[bool], subjects: Sequence[str]
) -> tuple[Classifier, float]:
    """The classifier, and its balanced accuracy on subjects that were held out in turn."""
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    if min(sum(abnormal), len(abnormal) - sum(abnormal)) < _FEWEST or len(set(subjects)) < _FOLDS:
        raise RadSegError(
            f"Training needs {_FEWEST} normal and {_FEWEST} abnormal vertebrae, of {_FOLDS} subjects or more."
        )
    names = [name for name in features[0] if name.startswith(task)]
    table = np.array([[one[name] for name in names] for one in features])
    network = MLPClassifier(
        (_HIDDEN,),
        "tanh",
        alpha=0.1,
        learning_rate_init=0.03,
        early_stopping=True,
        validation_fraction=0.25,
        n_iter_no_change=40,
        random_state=0,
    )
    scaler = StandardScaler()
    with warnings.catch_warnings(action="ignore"):
        pipeline = make_pipeline(scaler, network)
        held_out = cross_val_predict(pipeline, table, abnormal, groups=subjects, cv=StratifiedGroupKFold(_FOLDS))
        pipeline.fit(table, abnormal)
    weights = network.coefs_[0] / scaler.scale_[:, None]
    layers = [weights, network.intercepts_[0] - scaler.mean_ @ weights, network.coefs_[1], network.intercepts_[1]]
    return Classifier(names, layers), float(balanced_accuracy_score(abnormal, held_out))
