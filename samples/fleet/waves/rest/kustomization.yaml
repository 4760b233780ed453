apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
labels:
  - pairs: {wave: rest}
patches:
  - target: {kind: Tcaplus}
    patch: |
      - op: add
        path: /spec/rollout
        value:
          after:
            matchLabels: {wave: early}
          soak: 2s # Short, to be watched. A real one is as long as it takes you to notice trouble, such as 10m.
