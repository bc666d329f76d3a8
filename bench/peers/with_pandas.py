# python with_pandas.py WORKLOAD ORDERS CUSTOMERS OUTPUT
import sys
from datetime import date

import pandas as pd

workload, orders_path, customers_path, output = sys.argv[1:]
if orders_path.endswith(".parquet"):
    wanted = [("order_date", ">=", date(2025, 1, 1)), ("status", "==", "paid")]
    orders = pd.read_parquet(orders_path, columns=["customer_id", "city", "amount", "order_date"], filters=wanted, dtype_backend="pyarrow")
else:
    orders = pd.read_csv(orders_path, dtype={"amount": float})

if workload == "filter":
    result = orders[orders["amount"] >= 100]
elif workload == "join":
    joined = orders.merge(pd.read_csv(customers_path), on="customer_id")
    result = joined.groupby(["country", "segment"], as_index=False).agg(total=("amount", "sum"), orders=("amount", "size"))
elif workload == "sort":
    result = orders.sort_values("amount", ascending=False, kind="stable")
elif workload == "last":
    result = orders.drop_duplicates("customer_id", keep="last")
elif workload == "tidy":
    result = orders.assign(
        city=orders["city"].str.upper(),
        month=pd.to_datetime(orders["order_date"]).dt.strftime("%Y-%m"),
        band=(orders["amount"] >= 250).map({True: "high", False: "low"}),
    )
    result = result.loc[result["status"] != "refunded", ["order_id", "city", "month", "band"]]
elif workload == "pivot":
    result = orders.pivot_table(index="customer_id", columns="status", values="amount", aggfunc="sum").reset_index()
elif workload == "enrich":
    result = orders.merge(pd.read_csv(customers_path), on="customer_id", how="left")
elif workload == "monthly":
    months = orders.assign(month=orders["order_date"].dt.strftime("%Y-%m"))
    result = months.groupby(["month", "city"], as_index=False).agg(total=("amount", "sum"), customers=("customer_id", "nunique"))

if output.endswith(".parquet"):
    result.to_parquet(output, index=False)
else:
    result.to_csv(output, index=False)
