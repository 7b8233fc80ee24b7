"""A generated table of customers, with every kind of column and three planted segments."""

import numpy as np
import pandas as pd


def customers(n=300, seed=0):
    """All cells are text, as a spreadsheet exports them."""
    rng = np.random.default_rng(seed)
    segment = rng.integers(3, size=n)
    stray = np.where(rng.random(n) < 0.05, rng.integers(3, size=n), segment)
    revenue = rng.lognormal(np.array([3, 5.5, 8])[segment], 0.6)
    days = rng.exponential(np.array([300, 40, 10])[segment]).astype(int)
    seen = pd.Timestamp("2026-06-30") - pd.to_timedelta(days, "D")
    score = np.where(rng.random(n) < 0.1, "", rng.integers(11, size=n).astype(str))
    frame = {
        "customer_id": [f"C{seed}-{row}" for row in range(n)],
        "plan": np.array(["free", "pro", "team"])[stray],
        "region": rng.choice(["North", "South", "Zürich"], n),
        "renews": np.where(rng.random(n) < np.array([0.1, 0.8, 0.95])[segment], "yes", "no"),
        "last_seen": seen.strftime("%Y-%m-%d"),
        "revenue": [f"${amount:,.2f}" for amount in revenue],
        "age": rng.integers(18, 80, n).astype(str),
        "score": score,
        "segment": np.array(["lapsed", "regular", "key"])[segment],
    }
    return pd.DataFrame(frame, dtype=object)
