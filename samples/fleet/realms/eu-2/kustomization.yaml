apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../realm
components:
  - ../../waves/rest
nameSuffix: -eu-2
patches:
  - target: {kind: Tcaplus}
    patch: |
      - {op: replace, path: /spec/target/tableGroupId, value: "1014"}
      - {op: add, path: /spec/target/tableGroupName, value: realm_eu_2}
