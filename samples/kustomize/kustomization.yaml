# Keeps the tables as plain .proto files. Each edit makes a new ConfigMap, and the resource follows it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - tcaplus.yaml
configMapGenerator:
  - name: puzzle-tables
    files:
      - progress.proto
    options:
      immutable: true
configurations:
  - name-reference.yaml
