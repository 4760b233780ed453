# Serves only the namespace that the operator runs in, with a Role and nothing cluster-wide.
# Set `namespace:` in the overlay to a namespace that exists.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  # The namespace is the user's, so `kubectl delete -k` must never take it.
  - target:
      kind: Namespace
      annotationSelector: example.blazehu.com/part-of=operator
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Namespace
      metadata:
        name: any
  - target:
      kind: ClusterRole
      annotationSelector: example.blazehu.com/part-of=operator
    options:
      allowKindChange: true
    patch: |
      - {op: replace, path: /kind, value: Role}
  - target:
      kind: ClusterRoleBinding
      annotationSelector: example.blazehu.com/part-of=operator
    options:
      allowKindChange: true
    patch: |
      - {op: replace, path: /kind, value: RoleBinding}
      - {op: replace, path: /roleRef/kind, value: Role}
  - target:
      kind: Deployment
      annotationSelector: example.blazehu.com/part-of=operator
    patch: |
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: TCAPLUS_NAMESPACE
          valueFrom:
            fieldRef:
              fieldPath: metadata.namespace
