# Lets the operator read the Secret that spec.target names, wherever it serves resources.
# It can get a Secret by name, but neither list nor watch them.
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
          resources: [secrets]
          verbs: [get]
