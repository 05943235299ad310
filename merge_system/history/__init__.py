"""Looking back: the ledger, `verify`, `audit`, `delta` and `why`."""
