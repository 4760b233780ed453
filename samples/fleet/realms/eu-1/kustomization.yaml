apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../realm
components:
  - ../../waves/early
nameSuffix: -eu-1
patches:
  - target: {kind: Tcaplus}
    patch: |
      - {op: replace, path: /spec/target/tableGroupId, value: "1012"}
      - {op: add, path: /spec/target/tableGroupName, value: realm_eu_1}
