{{- /*
With an outside database the job is a hook, so a migration that fails stops the release before any pod changes. What it needs
must then be hooks too. The evaluation's database is part of the release, so there the job is as well, under a new name each time.
*/}}
{{- define "headrace.hook" -}}
{{- if not (first .).Values.evaluation.enabled -}}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: {{ last . | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}
{{- end }}

{{- $v := .Values }}
{{- $me := list . "migrate" }}
{{- $database := get (include "headrace.credentials" . | fromYaml) "database-url" | default dict }}
{{- if $database.own }}
{{- $_ := set $database "secret" (printf "%s-migrate" (include "headrace.name" .)) }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
  {{- include "headrace.hook" (list . -1) | nindent 2 }}
data:
  {{ $database.key }}: {{ b64enc $database.value | quote }}
{{- end }}
{{- if $v.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "headrace.metadata" $me | nindent 2 }}
  {{- include "headrace.hook" (list . -1) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "headrace.selector" $me | nindent 6 }}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    {{- range concat (get (include "headrace.services" . | fromYaml) "flow-registry").egress $v.networkPolicy.extraEgress }}
    - {{ toJson . }}
    {{- end }}
{{- end }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "headrace.metadata" (append $me ($v.evaluation.enabled | ternary (printf "migrate-%d" .Release.Revision) "migrate")) | nindent 2 }}
  {{- include "headrace.hook" (list . 0) | nindent 2 }}
spec:
  backoffLimit: {{ $v.evaluation.enabled | ternary 20 3 }}
  activeDeadlineSeconds: {{ $v.migration.timeoutSeconds }}
  template:
    metadata:
      labels:
        {{- merge (include "headrace.labels" $me | fromYaml) $v.defaults.podLabels | toYaml | nindent 8 }}
      {{- with $v.defaults.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      restartPolicy: Never
      {{- include "headrace.podSecurity" 65532 | nindent 6 }}
      {{- include "headrace.placement" (list . $v.defaults) | indent 6 }}
      containers:
        - name: migrate
          {{- include "headrace.image" (list . $v.image) | nindent 10 }}
          args: [migrate]
          env:
            {{- include "headrace.variable" $database | nindent 12 }}
            {{- if $v.postgresql.ca.existingSecret }}
            - {name: PGSSLROOTCERT, value: /etc/headrace/database-ca/{{ $v.postgresql.ca.key }}}
            {{- end }}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson $v.migration.resources }}
          securityContext:
            {{- include "headrace.containerSecurity" . | nindent 12 }}
      {{- with $v.postgresql.ca }}
      {{- if .existingSecret }}
          volumeMounts:
            - {name: database-ca, mountPath: /etc/headrace/database-ca, readOnly: true}
      volumes:
        - name: database-ca
          secret: {secretName: {{ quote .existingSecret }}, items: [{key: {{ quote .key }}, path: {{ quote .key }}}]}
      {{- end }}
      {{- end }}
