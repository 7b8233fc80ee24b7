"""The maximin lottery of the Sortition Foundation's `sortition-algorithms`."""

import numpy as np
from sortition_algorithms.committee_generation.maximin import find_distribution_maximin
from sortition_algorithms.features import read_in_features
from sortition_algorithms.people import read_in_people
from sortition_algorithms.settings import Settings


def chances(attributes, households, seats):
    n = len(attributes[0][0])
    quotas = [
        {"feature": f"f{k}", "value": f"v{value}", "min": str(least), "max": str(most)}
        for k, (_, own) in enumerate(attributes)
        for value, (least, most) in enumerate(own)
    ]
    features, *_ = read_in_features(list(quotas[0]), quotas)
    address = np.arange(n)
    address[households[:, 1]] = households[:, 0]
    rows = [
        {"id": str(i), "address": str(address[i])}
        | {f"f{k}": f"v{values[i]}" for k, (values, _) in enumerate(attributes)}
        for i in range(n)
    ]
    settings = Settings("id", ["address"], True, ["address"])
    people, _ = read_in_people(list(rows[0]), rows, features, settings)
    panels, weights, _ = find_distribution_maximin(features, people, seats, ["address"])
    totals = np.zeros(n)
    for panel, weight in zip(panels, weights, strict=True):
        totals[list(map(int, panel))] += weight
    return totals
