"""Estimators in scikit-learn's manner. They work without it too."""

from ._classifier import Classifier
from ._ranker import Ranker
from ._regressor import Regressor

__all__ = ["Classifier", "Ranker", "Regressor"]

# So that pickles don't depend on the files here.
for _estimator in (Classifier, Ranker, Regressor):
    _estimator.__module__ = __name__
