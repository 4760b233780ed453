# Tells kustomize to write a generated name, with its hash suffix, into a Tcaplus resource.
nameReference:
  - kind: ConfigMap
    fieldSpecs:
      - group: example.blazehu.com
        kind: Tcaplus
        path: spec/configMapRef/name
  - kind: Secret
    fieldSpecs:
      - group: example.blazehu.com
        kind: Tcaplus
        path: spec/target/credentialsSecretRef/name
