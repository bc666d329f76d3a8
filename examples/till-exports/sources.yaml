sources:
  tills:
    type: csv
    # The semicolons and the title lines need no setting. The files are lined up by column name.
    extract: { table: data/till_*.csv }
