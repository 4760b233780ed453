# Five realms in three waves, on one set of files. To open a realm, copy a folder of realms/ and list it here.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - realms/canary
  - realms/eu-1
  - realms/us-1
  - realms/eu-2
  - realms/us-2
# Each edit makes a ConfigMap of a new name, and so a new generation of each realm: nothing takes the old Ready for the new.
configMapGenerator:
  - name: fleet-tables
    files:
      - champion.proto
    options:
      immutable: true
configurations:
  - name-reference.yaml
