apiVersion: apps/v1
kind: Deployment
metadata:
  name: amux
spec:
  replicas: 2
  selector:
    matchLabels: { app: amux }
  template:
    metadata:
      labels: { app: amux }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: serve
          image: amux
          args: [serve]
          env:
            - name: AMUX_CONFIG
              value: /etc/amux/replica.toml
          envFrom:
            - secretRef:
                name: amux-replica
          ports:
            - { name: http, containerPort: 7700 }
          # A new replica gets no requests until it has read the catalog.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            timeoutSeconds: 5
          # Lets the Service drop this pod before it stops listening.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
          # The limit leaves room for the child process that builds each index.
          resources:
            requests:
              cpu: 250m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - { name: settings, mountPath: /etc/amux }
            - { name: data, mountPath: /data }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: settings, configMap: { name: amux } }
        - { name: data, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: Service
metadata:
  name: amux
spec:
  selector: { app: amux }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: amux
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app: amux }
