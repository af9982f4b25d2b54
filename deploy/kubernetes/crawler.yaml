# The volume keeps each registry's records and cursor, so that later crawls are incremental.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: amux-crawler
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: amux-crawler
spec:
  schedule: "17 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 0
      activeDeadlineSeconds: 43200
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            fsGroup: 10001
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: crawl
              image: amux
              command: [sh, -c]
              # Exit code 10 means that a registry failed: the rest is exported, and the job fails.
              args:
                - |
                  amux refresh --if-stale; code=$?
                  [ $code = 0 ] || [ $code = 10 ] || exit $code
                  amux export s3://amux/catalog.jsonl.zst && exit $code
              env:
                - name: AMUX_CONFIG
                  value: /etc/amux/crawler.toml
              envFrom:
                - secretRef:
                    name: amux-crawler
              resources:
                requests:
                  cpu: 250m
                  memory: 512Mi
                limits:
                  memory: 2Gi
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
            - { name: data, persistentVolumeClaim: { claimName: amux-crawler } }
            - { name: tmp, emptyDir: {} }
