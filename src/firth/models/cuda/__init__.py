"""Skip-gram and CBOW on an NVIDIA GPU. `device` says whether the other modules can be imported."""
