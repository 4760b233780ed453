# external-operator without the CRD.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: external-operator-system
namePrefix: external-
resources:
  - ../../base
  - role.yaml
labels:
  - pairs:
      app.kubernetes.io/name: external-operator
    includeSelectors: true
images:
  # What `cargo xtask image` builds. No image is published: point an overlay at your own registry.
  - name: operator
    newName: localhost/external-operator
    newTag: 0.2.0
# This namespace is the operator's own, so its object stays in. See ../../base/own-namespace.yaml.
transformers:
  - |
    apiVersion: builtin
    kind: PatchTransformer
    metadata: {name: own-namespace}
    target: {kind: Namespace}
    patch: |
      - {op: remove, path: /metadata/annotations/config.kubernetes.io~1local-config}
