"""The script benchmark's jobs, as one would write them without Hydra: script.py MODE INPUT OUTPUT."""

import csv
import sys

mode, source, target = sys.argv[1:]

if mode == "row":
    with open(source, newline="") as reading, open(target, "w", newline="") as writing:
        rows, out = csv.reader(reading), csv.writer(writing, lineterminator="\n")
        out.writerow([*next(rows), "band"])
        for row in rows:
            row[3] = amount = float(row[3])
            out.writerow([*row, "high" if amount >= 250 else row[2].lower()])
else:
    import numpy as np
    import pandas as pd

    df = pd.read_csv(source, dtype=str, keep_default_na=False).astype({"amount": float})
    if mode == "vectorized":
        df["band"] = np.where(df["amount"] >= 250, "high", df["city"].str.lower())
    else:
        df = df[df["amount"] > df.groupby("city")["amount"].transform("median")]
    df.to_csv(target, index=False)
