# What every realm has in common. Put in your own region and cluster, and create the Secret first.
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: realm
spec:
  configMapRef:
    name: fleet-tables
  # A rollback leaves its fields in place. To remove them, wave by wave: kubectl tcaplus approve -l wave --plan ID
  removalPolicy: Keep
  target:
    region: ap-shanghai
    clusterId: "1234567890"
    tableGroupId: set-by-each-realm
    credentialsSecretRef:
      name: tencent-cloud
