pipeline:
  description: Takes links apart with Python's standard library, and counts the visits of each campaign.
  from: visits
  to: campaigns
