apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: puzzle
spec:
  # A revert leaves the fields and tables that it takes out in place, with their data.
  removalPolicy: Keep
  configMapRef:
    name: puzzle-tables
