steps:
  # Row mode needs Python alone, with no pandas.
  - script:
      mode: row
      inputs: [url]
      outputs: { site: str, campaign: str }
      timeout: 60
      code: |
        from urllib.parse import parse_qsl, urlsplit

        link = urlsplit(url)
        site = link.hostname
        campaign = dict(parse_qsl(link.query)).get("utm_campaign")
  - aggregate:
      by: [site, campaign]
      agg: { visits: { func: count } }
