# One pod with the API, its workers and SQLite. See "Kubernetes" in docs/operations.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: proximap
spec:
  replicas: 1
  strategy:
    type: Recreate # SQLite serves one machine at a time.
  selector:
    matchLabels: {app: proximap}
  template:
    metadata:
      labels: {app: proximap}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: proximap
          image: proximap:0.2.0 # Name your registry's copy.
          env:
            - name: PROXIMAP_API_KEYS
              valueFrom:
                secretKeyRef: {name: proximap, key: api-keys}
          ports:
            - {name: http, containerPort: 8000}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {cpu: "2", memory: 8Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: proximap}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: proximap
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: proximap
spec:
  selector: {app: proximap}
  ports:
    - {name: http, port: 80, targetPort: http}
