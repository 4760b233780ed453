# For external-operator. Make its ConfigMap from the tree beside this folder:
#
#   kubectl tcaplus pack -R samples/tree/proto --name world-tables | kubectl apply --server-side -f -
#
# Then set spec.checksum to what `kubectl tcaplus digest -R samples/tree/proto` prints, as docs/gitops.md shows.
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: world
spec:
  # A revert leaves the fields and tables that it takes out in place, with their data.
  removalPolicy: Keep
  configMapRef:
    name: world-tables
