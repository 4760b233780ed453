apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../realm
components:
  - ../../waves/canary
nameSuffix: -canary
patches:
  - target: {kind: Tcaplus}
    patch: |
      - {op: replace, path: /spec/target/tableGroupId, value: "1011"}
      - {op: add, path: /spec/target/tableGroupName, value: realm_canary}
