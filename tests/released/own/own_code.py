from torch import nn


def loss(scores, labels):
    return scores.softmax(1).gather(1, labels[:, None]).squeeze(1) ** 2


def network(dim, n_classes):
    return nn.Sequential(nn.Linear(dim, 8), nn.ReLU(), nn.Dropout(0.1), nn.Linear(8, n_classes))
