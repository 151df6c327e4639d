# A Kubernetes Indexed Job that spreads a highstate over four pods. When it ends, run
#   xssh --merge-reports /reports/shard-*.json --report fleet.html
# wherever the claim xssh-reports is mounted, and empty that folder before the next run.
apiVersion: batch/v1
kind: Job
metadata:
  name: xssh-highstate
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0 # a failed shard is not run again, and does not stop the others
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: xssh
          image: example.test/salt-tree:latest # your image: xssh, and the Salt directory in /srv/site
          workingDir: /srv/site
          command: [xssh]
          args: ['*', state.highstate, --shard, auto/4, --priv, /keys/id, --report, /reports/shard-$(INDEX).json]
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          volumeMounts:
            - {name: keys, mountPath: /keys, readOnly: true}
            - {name: reports, mountPath: /reports}
      volumes:
        - name: keys
          secret: {secretName: xssh-key, defaultMode: 0400}
        - name: reports
          persistentVolumeClaim: {claimName: xssh-reports}
