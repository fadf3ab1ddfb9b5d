"""A classifier for people's own labels: the scikit-learn estimator, its learners, and saved models."""
