"""Text classification with averaged word and n-gram vectors (Joulin et al. 2017)."""

from firth.models.classifier.classifier import Classifier
from firth.models.classifier.report import Report

__all__ = ["Classifier", "Report"]
