"""Reads the table `orders` into a DataFrame, and writes nothing: python read_sql.py KIND CONNECTION_JSON ROWS"""

import json
import sys

import pandas

kind, settings, rows = sys.argv[1], json.loads(sys.argv[2]), int(sys.argv[3])
if kind == "postgresql":
    import psycopg2 as driver
else:
    import MySQLdb as driver

frame = pandas.read_sql("SELECT * FROM orders", driver.connect(**settings))
assert len(frame) == rows
