apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../realm
components:
  - ../../waves/early
nameSuffix: -us-1
patches:
  - target: {kind: Tcaplus}
    patch: |
      - {op: replace, path: /spec/target/tableGroupId, value: "1013"}
      - {op: add, path: /spec/target/tableGroupName, value: realm_us_1}
