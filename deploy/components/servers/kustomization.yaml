# Lets the operator see the pods that spec.servers selects, wherever it serves resources.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target:
      # A Role once single-namespace has run.
      kind: (Cluster)?Role
      annotationSelector: example.blazehu.com/part-of=operator
    patch: |
      - op: add
        path: /rules/-
        value:
          apiGroups: [""]
          resources: [pods]
          verbs: [list, watch]
