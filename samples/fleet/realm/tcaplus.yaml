# What every realm has in common. Put in your own region and cluster, and create the Secret first.
apiVersion: example.blazehu.com/v1
kind: Tcaplus
metadata:
  name: realm
spec:
  configMapRef:
    name: fleet-tables
  removalPolicy: Keep
  target:
    region: ap-shanghai
    clusterId: "1234567890"
    tableGroupId: set-by-each-realm
    credentialsSecretRef:
      name: tencent-cloud
