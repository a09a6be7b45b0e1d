"""The topics of documents: by latent Dirichlet allocation, or as clusters of their vectors."""

from firth.models.topics.clusters import TopicClusters
from firth.models.topics.lda import LDA

__all__ = ["LDA", "TopicClusters"]
