"""Text classification with averaged word and n-gram vectors (Joulin et al. 2017)."""

from firth.models.classifier.classifier import Classifier
from firth.models.classifier.explanation import Explanation
from firth.models.classifier.report import Report
from firth.models.classifier.validation import Suspect

__all__ = ["Classifier", "Explanation", "Report", "Suspect"]
