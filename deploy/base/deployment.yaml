apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
  namespace: system
  annotations:
    example.blazehu.com/part-of: operator
spec:
  replicas: 1
  template:
    spec:
      serviceAccountName: operator
      # A Service named tcaplus would otherwise put its own TCAPLUS_* variables in the environment.
      enableServiceLinks: false
      # The operator drains within 20 seconds.
      terminationGracePeriodSeconds: 30
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: operator
          imagePullPolicy: IfNotPresent
          env:
            - name: TCAPLUS_LEADER_ELECT
              value: "true"
            - name: TCAPLUS_LISTEN
              value: ":8080"
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          # docs/performance.md has the measurements behind these.
          resources:
            requests:
              cpu: 10m
              memory: 32Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
